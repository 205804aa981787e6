"""Whether a review has ended, going by git and its contract: merged, in conflict, deleted or lost."""

from contextlib import suppress

from drain.contract import luck
from drain.contract.judge import Judge
from drain.contract.model import Evidence, contract_of
from drain.reviews.entries import ReviewUpdate
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import UnfitContract
from drain.workspace.workspace import open_workspace
from fleet.git.command import Git
from gate.model.entry import Entry, Review
from gate.verbs import reconciling


def is_readable(base: Base, review: Review) -> bool:
    """Whether git still has the work and its start. The mirror borrows the latter, which a purge may prune."""
    return all(base.mirror.git.commit(commit) for commit in (review.commit, review.tip, review.base))


def find_commit_on_base(base: Base, review: Review) -> ReviewUpdate | None:
    """Return the review's ending if its own commit is in the base's history. This only reads git."""
    if base.commit == review.base or not is_readable(base, review):
        return None
    if base.mirror.contains(base.commit, review.commit):
        return ReviewUpdate(reconciling.close_as_merged, f"Merged into {base.branch}.")
    return None


def find_merge(context: RunContext, base: Base, entry: Entry, review: Review) -> ReviewUpdate | None:
    """Return the review's ending if its work was merged or squashed. Raises CannotJudge if a lens cannot tell."""
    if base.commit == review.base:
        return None
    merged = find_commit_on_base(base, review)
    if merged:
        return merged
    mirror = base.mirror
    exists = is_readable(base, review)
    if exists and not _is_same_side(base, review) and not mirror.contains(base.commit, review.base):
        return None  # `push` was turned on or off, and this base may be green only because it is behind the other.
    place = f"{base.branch} at {base.commit[:10]}"
    if exists and mirror.merged_tree(base.commit, review.tip) == mirror.tree_of(base.commit):
        return ReviewUpdate(reconciling.close_as_merged, f"Its changes are on {place}.")
    if entry.red_at and _is_done_on_base(context, base, entry):
        return ReviewUpdate(reconciling.close_as_merged, f"Its contract is green on {place}.")
    return None


def _is_done_on_base(context: RunContext, base: Base, entry: Entry) -> bool:
    """Whether what has come onto the base since the contract was red meets it, as any other work would have to."""
    contract = contract_of(entry, base.project)
    if contract.kind in ("new-test", "unverified", "run", "measure"):  # Only their own work can meet these.
        return False
    with open_workspace(context, base, entry.id) as workspace, suppress(UnfitContract):
        judge = Judge(workspace)
        if contract.verify and not luck.is_green(judge.run_once(contract)):
            return False
        return not judge.observe(contract).why_red and not judge.why_green_proves_nothing(contract, Evidence())
    return False


def find_conflict(context: RunContext, base: Base, review: Review, tip: str) -> ReviewUpdate | None:
    """Return the review's ending if its branch, which is now at `tip`, can no longer be merged."""
    if base.commit == review.base:
        return None
    if would_restore_commits(base, review, tip):
        # The work may only be newer than this look at the base, so look again.
        fresh_base = base.again(context.home, pushed=review.pushed)
        if would_restore_commits(fresh_base, review, tip):
            return ReviewUpdate(
                reconciling.send_back_review, f"{review.branch} holds commits that {base.branch} no longer has."
            )
    if base.mirror.merged_tree(base.commit, tip):
        return None
    if review.recurring and tip == review.tip:  # Its chore makes it anew, on the same branch.
        return None
    return ReviewUpdate(reconciling.send_back_review, f"{review.branch} no longer merges into {base.branch}.")


def would_restore_commits(base: Base, review: Review, tip: str) -> bool:
    """Whether merging `tip` would bring back what a reset, an amend or a rebase took off the base."""
    if not _is_same_side(base, review) or base.holds(review.base):
        return False
    return not is_readable(base, review) or base.mirror.contains(tip, review.base)


def branch_deleted(review: Review) -> ReviewUpdate:
    return ReviewUpdate(reconciling.drop_rejected_review, f"The branch {review.branch} was deleted unmerged.")


def work_lost(review: Review) -> ReviewUpdate:
    return ReviewUpdate(reconciling.send_back_review, f"The work of {review.branch} is lost.")


def is_on_another_branch(git: Git, review: Review, *prefixes: str) -> bool:
    """Whether a ref under one of `prefixes` still holds the work, as after a rename, a push or a merge elsewhere."""
    if not git.commit(review.commit):
        return False
    return bool(git.text("for-each-ref", "--count=1", "--contains", review.commit, *prefixes))


def _is_same_side(base: Base, review: Review) -> bool:
    """Whether this base and the one that the review started from are both the remote's, or both the clone's."""
    return review.pushed == (base.remote is not None)
