"""Comparing a project's copies of shared files with the same files in its packs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lenses.model import Edit, EditRepair, Finding, Skip
from lenses.pack_drift.classes import PACK_DRIFT
from lenses.pack_drift.packs import PackTip, any_copy_differs, packs_sharing_files
from lenses.readers.earlier_versions import blob_id, earlier_versions
from lenses.view import CommitView, UnreadableFile


class _FileHistory(NamedTuple):
    """The ids of the earlier versions of one file in one pack."""

    pack: PackTip
    oids: set[str]

    def once_held(self, content: bytes) -> bool:
        return blob_id(content, like=self.pack.view.commit) in self.oids


def find(view: CommitView) -> Iterator[Finding | Skip]:
    if not any_copy_differs(view):
        return
    packs = packs_sharing_files(view)
    up_to_date: set[str] = set()
    for pack in packs:
        up_to_date.update(path for path in pack.shared if pack.view.files[path].oid == view.files[path].oid)
    histories_by_path: dict[str, list[_FileHistory]] = defaultdict(list)
    for pack in packs:
        differing = [path for path in pack.shared if path not in up_to_date]
        for path, oids in earlier_versions(pack.view.git, pack.view.commit, differing).items():
            histories_by_path[path].append(_FileHistory(pack, oids))
    for path, histories in histories_by_path.items():
        try:
            if not is_newest(view, path, packs):
                yield _finding_for_copy(view, path, histories)
        except UnreadableFile as error:
            yield Skip(PACK_DRIFT, str(error), path)


def is_newest(view: CommitView, path: str, packs: list[PackTip]) -> bool:
    """Whether the project's copy equals the newest version in any of these packs, line endings aside."""
    sharing = [pack for pack in packs if path in pack.shared]
    return any(with_lf(pack.view.content(path)) == with_lf(view.content(path)) for pack in sharing)


def _finding_for_copy(view: CommitView, path: str, histories: list[_FileHistory]) -> Finding:
    """Return the finding for a copy that differs. It has a repair only if the copy is an unedited older version."""
    copy = view.content(path)
    origins = [history.pack for history in histories if history.once_held(copy) or history.once_held(with_lf(copy))]
    if not origins:
        names = " or ".join(history.pack.name for history in histories)
        return _report(path, names, f"it has local edits: it is no version that the pack {names} ever had")
    if len({pack.view.content(path) for pack in origins}) > 1:
        names = " and ".join(pack.name for pack in origins)
        return _report(path, names, f"it is behind the packs {names}, which disagree")
    pack = origins[0]
    newest = pack.view.content(path)
    was_converted_to_crlf = not any(history.once_held(copy) for history in histories)
    if was_converted_to_crlf:
        newest = with_lf(newest).replace(b"\n", b"\r\n")
    replace_all = Edit(0, len(copy), newest)
    return Finding(
        cls=PACK_DRIFT,
        file=path,
        line=0,
        # The subject names the version that is here, so that falling behind again is a new finding.
        subject=f"{pack.name} at {view.files[path].oid[:10]}",
        message=f"it is an older version of the file in the pack {pack.name}",
        repair=EditRepair(path, f"version {pack.view.files[path].oid[:10]}", (replace_all,)),
    )


def _report(path: str, subject: str, message: str) -> Finding:
    return Finding(cls=PACK_DRIFT, file=path, line=0, subject=subject, message=message, report=True)


def with_lf(content: bytes) -> bytes:
    """Return text with its CRLF line endings turned into LF. Binary content is returned as it is."""
    return content if b"\0" in content else content.replace(b"\r\n", b"\n")
