"""A project's copies against the packs' files."""

from collections import defaultdict
from collections.abc import Iterator

from lenses.model import Edit, EditRepair, Finding, Skip
from lenses.pack_drift.classes import PACK_DRIFT
from lenses.pack_drift.packs import Source, any_copy_differs, sources
from lenses.readers.earlier_versions import blob_id, earlier_versions
from lenses.view import CommitView, UnreadableFile


def find(view: CommitView) -> Iterator[Finding | Skip]:
    if not any_copy_differs(view):
        return
    packs = sources(view)
    same = {path for pack in packs for path in pack.shared if pack.view.files[path].oid == view.files[path].oid}
    sharing: dict[str, list[tuple[Source, set[str]]]] = defaultdict(list)
    for pack in packs:
        differing = [path for path in pack.shared if path not in same]
        for path, versions in earlier_versions(pack.view.git, pack.view.commit, differing).items():
            sharing[path].append((pack, versions))
    for path, histories in sharing.items():
        try:
            if not is_newest(view, path, packs):
                yield _judge(view, path, histories)
        except UnreadableFile as error:
            yield Skip(PACK_DRIFT, str(error), path)


def is_newest(view: CommitView, path: str, packs: list[Source]) -> bool:
    return any(_lf(pack.view.content(path)) == _lf(view.content(path)) for pack in packs if path in pack.shared)


def _judge(view: CommitView, path: str, histories: list[tuple[Source, set[str]]]) -> Finding:
    copy = view.content(path)
    origins = [
        pack
        for pack, versions in histories
        if any(blob_id(form, like=pack.view.commit) in versions for form in (copy, _lf(copy)))
    ]
    if not origins:
        names = " or ".join(pack.name for pack, _ in histories)
        return _report(path, names, f"it has local edits: it is no version that the pack {names} ever had")
    if len({pack.view.content(path) for pack in origins}) > 1:
        names = " and ".join(pack.name for pack in origins)
        return _report(path, names, f"it is behind the packs {names}, which disagree")
    pack = origins[0]
    newest = pack.view.content(path)
    if not any(blob_id(copy, like=source.view.commit) in versions for source, versions in histories):
        newest = _lf(newest).replace(b"\n", b"\r\n")  # Only its line ends were changed, so keep them.
    # The subject names the version that is here, so that falling behind again is a new finding.
    return Finding(
        cls=PACK_DRIFT,
        file=path,
        line=0,
        subject=f"{pack.name} at {view.files[path].oid[:10]}",
        message=f"it is an older version of the file in the pack {pack.name}",
        repair=EditRepair(path, f"version {pack.view.files[path].oid[:10]}", (Edit(0, len(copy), newest),)),
    )


def _report(path: str, subject: str, message: str) -> Finding:
    return Finding(cls=PACK_DRIFT, file=path, line=0, subject=subject, message=message, report=True)


def _lf(content: bytes) -> bytes:
    return content if b"\0" in content else content.replace(b"\r\n", b"\n")
