"""Building a branch of repairs again, without those that the owner has since dropped."""

from collections.abc import Callable

from fleet.git.mirror import Mirror
from gate.model.entry import Entry, Review
from gate.model.roles import Refused

# Takes a tree, its parents and a message, and returns the commit.
MakeCommit = Callable[[str, list[str], str], str]


def tip_without_them(mirror: Mirror, review: Review, entries: list[Entry], make_commit: MakeCommit) -> str:
    """Return the tip to merge, which holds only the work of `entries`. Raises Refused if that needs dropped work."""
    if not review.repaired:
        return review.tip
    commits = mirror.commits_between(review.tip, review.base)
    wanted = {entry.review.commit for entry in entries if entry.review}
    if wanted.issuperset(commits):
        return review.tip
    tip = review.base
    for commit in commits:
        if commit in wanted:
            tree = _cherry_pick(mirror, review, commit, tip)
            tip = make_commit(tree, [tip], mirror.message_of(commit))
    return tip


def _cherry_pick(mirror: Mirror, review: Review, commit: str, onto: str) -> str:
    """Return the tree of `onto` with a commit's own lines. Its whole files could hold those of a dropped repair."""
    # With the commit's parent as their only common ancestor, a merge of the two is a cherry-pick.
    sibling = mirror.commit_tree(mirror.tree_of(onto), [f"{commit}^"], "sibling\n")
    tree = mirror.merged_tree(sibling, commit)
    if not tree:
        raise Refused(f"not merged: a repair on {review.branch} builds on one that you dropped. Answer retry")
    return tree
