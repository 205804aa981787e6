"""The tree that the owner's `git add` would make of some work."""

from drain.contract.model import WorkFails
from drain.workspace.base import Base
from fleet.files import printable
from fleet.git import filters, submodules
from fleet.git.as_owner import OwnersGit
from fleet.git.mirror import Blob
from gate.model.entry import Review


def stored_tree(base: Base, start: str, work: str, *, is_committed: bool = False) -> str:
    """Return the tree of `work`, filtered, with the owner's line endings and without nested repositories.

    With `is_committed`, someone's git made `work`, and not a snapshot. Raises WorkFails if a filter cannot be run.
    """
    mirror = base.mirror
    owner = OwnersGit(mirror.path, base.clone)
    try:
        changes = filters.stored_blobs(owner, base.commit, start, work, is_committed=is_committed)
    except filters.CannotFilter as error:
        raise WorkFails(printable(f"nothing was committed, because {error}")) from None
    changes |= _without_nested_repositories(base, start, work)
    if not changes:
        return mirror.tree_of(work)
    unfiltered = mirror.commit_tree(mirror.tree_of(work), [start], "Unfiltered work")
    return mirror.tree_of(mirror.commit(unfiltered, changes, "Filtered work"))


def why_unfiltered(base: Base, review: Review) -> str | None:
    """Return why finished work does not suit the filters of today's base, or None if it does.

    The base may have given one of its files a filter since, and 0.1.0 ran no filter at all.
    """
    was_filtered = review.judged_in_full or review.waived  # 0.1.0 set neither.
    if was_filtered and review.base == base.commit:
        return None
    owner = OwnersGit(base.mirror.path, base.clone)
    filtered_by = review.base if was_filtered else None
    try:
        path = filters.find_unfiltered(owner, base.commit, review.base, review.tip, filtered_by)
    except filters.CannotFilter as error:
        return printable(str(error))
    return printable(f"it holds {path} without the filter that {base.branch} gives that file") if path else None


def _without_nested_repositories(base: Base, start: str, work: str) -> dict[str, Blob]:
    """Return the changes that take back each link to a repository which `.gitmodules` does not declare."""
    mirror = base.mirror
    links = [path for path, blob in mirror.changes(start, work).items() if blob.mode == submodules.MODE.strip()]
    if not links:
        return {}
    query = ("config", "-z", f"--blob={work}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    rows = mirror.git.run(*query, ok=(0, 1, 128)).stdout.decode(errors="surrogateescape").split("\0")
    declared = {row.partition("\n")[2] for row in rows}
    before = mirror.changes(work, start)
    return {path: before[path] for path in links if path not in declared}
