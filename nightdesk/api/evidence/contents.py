"""What a changed file's content tells: whether a tool wrote it, and which versions moved in a lock."""

from contextlib import suppress

from drain.locks.versions import Move, Versions, moves_between, parsed, versions_of
from fleet.errors import DeskError
from lenses.advisory.formats import format_of
from lenses.advisory.model import LockFormat
from lenses.readers.blobs import MISSING, BlobReader, Unreadable
from lenses.readers.generated import has_generated_name, has_generated_notice
from lenses.readers.limits import bounded
from lenses.readers.vendored import is_fixture
from lenses.target import Target
from lenses.view import CommitView
from nightdesk.api.evidence.patch import PatchedFile
from nightdesk.api.evidence.repository import Repository

_NOTICE_WITHIN_LINES = 3  # Further down, such words are more often a person's, about something else.


def is_generated_by_name(file: PatchedFile) -> bool:
    return _may_be_folded(file) and has_generated_name(file.path)


def _may_be_folded(file: PatchedFile) -> bool:
    """Whether it is an ordinary text file, and nothing that a test expects, which is always to be read."""
    return file.kind == "file" and not is_fixture(file.path)


def _risk(move: Move) -> tuple[bool, bool, bool]:
    """Rank a downgrade above a new major version, that above any other move, and those above what comes or goes."""
    old, new = ({version.major for version in parsed(move.ecosystem, side)} for side in (move.old, move.new))
    has_moved = bool(move.old and move.new)
    return move.is_downgrade, has_moved and bool(new - old), has_moved


class Contents:
    """Reads the files of one change. `before` is the commit whose .gitattributes count, if it is known."""

    def __init__(self, repository: Repository, before: str | None) -> None:
        mirror = repository.mirror
        project = repository.project
        self._blobs = BlobReader(mirror.git) if mirror else None
        self._view = CommitView(Target(project, mirror.git, before)) if project and mirror and before else None

    def close(self) -> None:
        if self._blobs:
            self._blobs.close()

    def is_generated(self, file: PatchedFile) -> bool:
        """Whether a tool wrote it. Only a notice or an attribute from before counts, so work cannot hide itself."""
        if is_generated_by_name(file):
            return True
        if not _may_be_folded(file):
            return False
        with suppress(DeskError):
            if self._view and self._view.patterns.marked(file.path, "linguist-generated"):
                return True
            first_lines = self._read(file.blob_ids[0]).split(b"\n", _NOTICE_WITHIN_LINES)[:_NOTICE_WITHIN_LINES]
            return has_generated_notice(b"\n".join(first_lines).decode(errors="replace"))
        return False

    def moved_versions(self, file: PatchedFile) -> list[str]:
        """Return each package whose version differs, if the file is a lock. Raises DeskError if it cannot be read."""
        lock_format = format_of(file.path)
        if not lock_format or file.kind != "file":
            return []
        before, after = (self._versions(lock_format, id) for id in file.blob_ids)
        moves = moves_between(lock_format.ecosystem, before, after)
        moves.sort(key=_risk, reverse=True)
        return [f"{move} (a downgrade)" if move.is_downgrade else str(move) for move in moves]

    def _versions(self, lock_format: LockFormat, blob_id: str) -> Versions:
        content = self._read(blob_id)
        if not content:
            return {}
        with bounded(len(content)):
            lock = lock_format.parse(content)
        if lock.problem:
            raise DeskError(lock.problem)
        return versions_of(lock.packages)

    def _read(self, blob_id: str) -> bytes:
        if not blob_id:
            return b""
        [content] = self._blobs.read([blob_id]) if self._blobs else [MISSING]
        if isinstance(content, Unreadable):
            raise DeskError(content.reason)
        return content
