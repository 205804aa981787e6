"""Giving a chore's waiting review newer work, on the same branch and request."""

from drain.reviews import endings
from drain.workspace.base import Base
from gate.model.entry import Review


def why_not_refreshed(base: Base, review: Review) -> str | None:
    """Return why the desk must leave a review's branch where it is, or None if it may move it."""
    if review.waived:
        return f"you approved {review.branch} as it is"
    if review.pushed != (base.remote is not None):
        return f"`push` has changed since {review.branch} was made"
    tip = find_tip(base, review)
    if not tip and review.published:
        return f"{review.branch} was renamed or deleted"
    if tip and tip not in (review.tip, review.replaces):
        return f"someone has committed on {review.branch}"
    if not review.pushed and is_checked_out(base, review.branch):
        return f"{review.branch} is checked out"
    return None


def find_tip(base: Base, review: Review) -> str | None:
    """Return where the review's branch is now, or None if there is none. A pushed one is read as last fetched."""
    if review.pushed:
        return base.mirror.fetched(review.branch)
    return base.review_repository.commit(f"refs/heads/{review.branch}")


def is_checked_out(base: Base, branch: str) -> bool:
    """Whether a worktree of the owner's is on a branch, so that to move it would change their HEAD."""
    return bool(base.clone and base.clone.git.text("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}"))


def is_in_conflict(base: Base, review: Review) -> bool:
    if base.commit == review.base or not endings.is_readable(base, review):
        return False
    return base.mirror.merged_tree(base.commit, review.tip) is None


def next_review(base: Base, old: Review, commit: str) -> Review:
    """Return the review of `commit` that takes the place of `old`. Publishing it moves the branch."""
    base.mirror.pin(old.branch, commit)
    return Review(
        branch=old.branch,
        commit=commit,
        tip=commit,
        base=base.commit,
        pushed=old.pushed,
        request=old.request,
        url=old.url,
        replaces=old.tip if old.published else old.replaces,
    )
