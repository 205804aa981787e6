"""Telling a review's branch that the owner deleted from one that their present clone never had.

The clone's git folder lists the branches that the desk has put there. The list moves with the folder, and a new clone
has none. The mirror lists the branches that the desk has put in any clone.
"""

import os
from pathlib import Path

from drain.reviews import endings
from drain.workspace.base import Base
from fleet.git.own_objects import PINS
from gate.model.entry import Review

_LIST = "nightdesk-branches"


def record_branch(base: Base, review: Review) -> None:
    """Record that the clone has the review's branch, and pin the work if the mirror was made anew."""
    if not base.clone:
        return
    is_pinned = _is_listed(base.mirror.path, review) or base.mirror.git.commit(PINS + review.branch)
    if not is_pinned and endings.is_readable(base, review):
        base.mirror.pin(review.branch, review.tip)
    for folder in (base.mirror.path, base.clone.common_dir):
        if not _is_listed(folder, review):
            with (folder / _LIST).open("ab") as file:
                file.write(os.fsencode(f"{review.branch}\n"))


def needs_branch_again(base: Base, review: Review) -> bool:
    """Whether a published review's branch is missing from the clone, although the owner did not delete it there."""
    clone = base.clone
    if not clone or not review.published:
        return False
    if clone.git.commit(f"refs/heads/{review.branch}"):
        record_branch(base, review)
        return False
    if clone.fetches_over_branches():
        return True
    if _is_listed(clone.common_dir, review):
        return False
    # No list names a branch that 0.1.0 made. There, a commit that the clone still has shows that it had the branch.
    return _is_listed(base.mirror.path, review) or not clone.git.commit(review.tip)


def waits_for_pull(base: Base, review: Review) -> bool:
    """Whether the base's fetched upstream has the review's changes, which the owner has yet to pull."""
    lag = base.find_lag()
    if not lag or not endings.is_readable(base, review):
        return False
    return base.mirror.merged_tree(lag.commit, review.tip) == base.mirror.tree_of(lag.commit)


def _is_listed(folder: Path, review: Review) -> bool:
    path = folder / _LIST
    return path.exists() and os.fsencode(review.branch) in path.read_bytes().split(b"\n")
