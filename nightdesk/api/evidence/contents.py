"""What a changed file's content tells: whether a tool wrote it, and whether a binary file is really text."""

from contextlib import suppress

from fleet.errors import DeskError
from lenses.readers.blobs import MISSING, BlobReader, Unreadable
from lenses.readers.generated import has_generated_name, has_generated_notice, has_lock_name
from lenses.readers.vendored import is_fixture
from lenses.target import Target
from lenses.view import CommitView
from nightdesk.api.evidence.patch import PatchedFile, split_files
from nightdesk.api.evidence.repository import Repository

_NOTICE_WITHIN_LINES = 3  # Further down, such words are more often a person's, about something else.
_PLAIN_BYTES = bytes([*b"\t\n\r", *range(32, 127)])
_PLAIN_SHARE_OF_TEXT = 0.8


def is_generated_by_name(file: PatchedFile) -> bool:
    """Whether it is a lock, or had a generated file's name before the change. Work cannot hide behind a new name."""
    if not _may_be_folded(file):
        return False
    return has_lock_name(file.path) or (has_generated_name(file.path) and not file.is_new)


def _may_be_folded(file: PatchedFile) -> bool:
    """Whether it is an ordinary text file that keeps its name, and nothing that a test expects."""
    return file.kind == "file" and "rename from" not in file.headers and not is_fixture(file.path)


def _looks_like_text(content: bytes) -> bool:
    plain_count = len(content) - len(content.translate(None, _PLAIN_BYTES))
    return plain_count > len(content) * _PLAIN_SHARE_OF_TEXT


class Contents:
    """Reads the files of one change. `before` is the commit whose .gitattributes count, if it is known."""

    def __init__(self, repository: Repository, before: str | None) -> None:
        mirror = repository.mirror
        project = repository.project
        self._mirror = mirror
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

    def with_lines(self, file: PatchedFile) -> PatchedFile:
        """Return a binary file with its lines, if it is or was mostly text. For git, one NUL makes a script binary."""
        if not (file.is_binary and self._mirror) or file.is_deleted:
            return file
        with suppress(DeskError):
            if any(map(_looks_like_text, self.both_sides(file))):
                old_id, new_id = file.blob_ids
                options = ("--text", "--no-ext-diff", "--no-textconv", "--no-color")
                patch = self._mirror.git.run("diff", *options, old_id or self._mirror.write(b""), new_id).stdout
                as_text = next(split_files(line + b"\n" for line in patch.split(b"\n")[:-1]), file)
                return file._replace(added=as_text.added, removed=as_text.removed, hunks=as_text.hunks)
        return file

    def both_sides(self, file: PatchedFile) -> tuple[bytes, bytes]:
        """Return its content before and after. Raises DeskError if either cannot be read."""
        old_id, new_id = file.blob_ids
        return self._read(old_id), self._read(new_id)

    def _read(self, blob_id: str) -> bytes:
        if not blob_id:
            return b""
        [content] = self._blobs.read([blob_id]) if self._blobs else [MISSING]
        if isinstance(content, Unreadable):
            raise DeskError(content.reason)
        return content
