"""Finding a project's copies of files that their pack has since removed or renamed."""

import os
from collections.abc import Iterator

from fleet.git.presence import find_new_path
from lenses.model import Finding
from lenses.pack_drift import packs
from lenses.pack_drift.classes import PACK_DRIFT
from lenses.pack_drift.copies import with_lf
from lenses.readers.earlier_versions import blob_id, earlier_versions
from lenses.readers.history import PLAIN
from lenses.view import CommitView, UnreadableFile

_Leftover = tuple[int, str, str | None]  # The pack's place in the list, the copy's path, and its new path in the pack.


def find(view: CommitView) -> Iterator[Finding]:
    """Yield a report for each such copy. It is no work order, since the project may still need the file."""
    tips = packs.tips_used_by(view)

    def search(view: CommitView) -> list[_Leftover]:
        still_shared = {path for pack, tip in tips for path in packs.shared_paths(view, pack, tip)}
        leftovers = []
        for number, (pack, tip) in enumerate(tips):
            with packs.errors_name_pack(pack):
                removed = packs.possible_copies(view, pack, _removed_paths(tip) - still_shared)
                for path, oids in earlier_versions(tip.git, tip.commit, removed).items():
                    if _is_one_of(view, path, oids, tip):
                        leftovers.append((number, path, find_new_path(tip.git, tip.commit, path)))
        return leftovers

    pack_commits = [(pack, tip.commit) for pack, tip in tips]
    for number, path, new_path in view.remembered(search, list[_Leftover], pack_commits):
        pack, _ = tips[number]
        if packs.is_the_project(view, pack):
            continue
        name = packs.pack_name(pack)
        change = f"renamed to {new_path}" if new_path else "removed"
        message = f"it is a copy of a file that the pack {name} has {change}"
        subject = f"gone from {name}"
        yield Finding(cls=PACK_DRIFT, file=path, line=0, subject=subject, message=message, report=True, removable=True)


def _removed_paths(tip: CommitView) -> set[str]:
    """Return the paths that the pack's branch once had, and has no more."""

    def read_history() -> set[str]:
        commits = tip.git.run("rev-list", "--first-parent", tip.commit, env=PLAIN).stdout
        options = ("--stdin", "-r", "-m", "-z", "--name-only", "--no-renames", "--no-commit-id", "--diff-filter=D")
        listing = tip.git.run("diff-tree", *options, stdin=commits, env=PLAIN).stdout
        return set(os.fsdecode(listing).split("\0")[:-1]) - tip.files.keys()

    return tip.once(("removed paths", tip.commit), read_history)


def _is_one_of(view: CommitView, path: str, oids: set[str], tip: CommitView) -> bool:
    """Whether the project's file is one of these versions, line ends aside. An empty file is nobody's copy."""
    try:
        copy = view.content(path)
    except UnreadableFile:
        return view.files[path].oid in oids
    return bool(copy.strip()) and any(blob_id(text, like=tip.commit) in oids for text in (copy, with_lf(copy)))
