"""Merging only some of the repairs that share a branch. The others were dropped, merged earlier, or still wait.

The branch and the waiting entries are never changed for this, so an answer to those can still be taken back.
"""

from collections.abc import Callable

from drain.reviews import refresh
from drain.workspace.base import Base
from fleet.git.mirror import Mirror
from gate.model.entry import Entry, Review
from gate.model.roles import Refused

# Takes a tree, its parents and a message, and returns the commit.
MakeCommit = Callable[[str, list[str], str], str]

_HOW_TO_GO_ON = "Merge them together, or drop the unwanted"


def tip_with_only(mirror: Mirror, review: Review, entries: list[Entry], base_commit: str, commit: MakeCommit) -> str:
    """Return the tip to merge, which adds only the work of `entries` to the base. Raises Refused if that needs more."""
    if not review.repaired:
        return review.tip
    originals = mirror.commits_between(review.tip, review.base)
    wanted = {entry.review.commit for entry in entries if entry.review}
    if wanted.issuperset(originals):
        return review.tip
    left_out = set(mirror.commits_between(review.tip, review.base, base_commit)) - wanted
    tip = review.base
    for parent, original in zip([review.base, *originals], originals, strict=False):
        if original in left_out:
            continue
        if parent == tip:  # It stays the very commit, so that the rest of the branch still builds on it.
            tip = original
        else:
            tip = commit(_cherry_pick(mirror, review, original, tip), [tip], mirror.message_of(original))
    return tip


def require_separable(base: Base, review: Review, entries: list[Entry], waiting: list[Entry]) -> None:
    """Raise Refused unless `entries` can merge without those that are `waiting`, and leave them a branch that works."""
    refusal = f"not merged, because its branch also holds {', '.join(entry.id for entry in waiting)}"
    if not base.clone:
        raise Refused(f"{refusal}, and {base.project.name} has no clone here to merge a part in. {_HOW_TO_GO_ON}")
    if refresh.find_tip(base, review) not in (None, review.tip):
        raise Refused(f"{refusal}, and someone has committed on it. Take what you want of {review.branch} yourself")
    tip = tip_with_only(base.mirror, review, entries, base.commit, base.mirror.commit_tree)
    if not base.mirror.merged_tree(tip, review.tip):
        raise Refused(f"{refusal}, and their changes depend on each other. {_HOW_TO_GO_ON}")


def _cherry_pick(mirror: Mirror, review: Review, commit: str, onto: str) -> str:
    """Return the tree of `onto` with a commit's own lines. Its whole files could hold those of another repair."""
    # With the commit's parent as their only common ancestor, a merge of the two is a cherry-pick.
    sibling = mirror.commit_tree(mirror.tree_of(onto), [f"{commit}^"], "sibling\n")
    tree = mirror.merged_tree(sibling, commit)
    if not tree:
        cure = "Merge them together if that one still waits, or answer retry"
        raise Refused(f"not merged: a repair on {review.branch} builds on one that is left out. {cure}")
    return tree
