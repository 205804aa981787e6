"""Reviews that are branches in the owner's clone, or for a `url:` project in the mirror."""

from drain.reviews import delivery, endings, local_merge, outgoing, purged, recloned, refresh
from drain.reviews.entries import ReviewUpdate, record_update
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.errors import DeskError
from fleet.git import lfs_delivery
from gate.model.entry import Entry, Review
from gate.policy.merging import entries_on_branch
from gate.verbs import reconciling


def publish(context: RunContext, base: Base, review: Review) -> None:
    try:
        if purged.send_back_if_purged(context, base, review):
            return
        if outgoing.withdraw_if_leaking(context, base, review):
            return
        if review.replaces and refresh.why_not_refreshed(base, review):
            review = delivery.rename(context, base, review)
        _create_branch(base, review)
        recloned.record_branch(base, review)
    except DeskError as error:
        context.report_outage(base.project.name, f"the branch {review.branch} could not be made: {error}")
        return
    with context.gate.batch(verb="publish") as batch:
        for entry in entries_on_branch(batch, base.project.name, review):
            reconciling.record_published(batch, entry.id, pushed=False)


def follow(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    if recloned.needs_branch_again(base, review):
        _restore_branch(context, base, review, entries)
        return
    ending = _find_ending(context, base, review)
    if ending:
        record_update(context.gate, entries, ending)
    elif not review.published:
        publish(context, base, review)


def merge(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    local_merge.merge(context, base, review, entries)


def _restore_branch(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    """Put a waiting review's branch in a clone that lacks it, unless its work has to be done again."""
    if endings.is_readable(base, review):
        ending = endings.find_conflict(context, base, review, review.tip)
    else:
        ending = endings.work_lost(review)
    if ending:
        record_update(context.gate, entries, ending)
        return
    try:
        if not purged.send_back_if_purged(context, base, review):
            _create_branch(base, review)
            recloned.record_branch(base, review)
    except DeskError as error:
        context.report_outage(base.project.name, f"the branch {review.branch} could not be made again: {error}")


def _create_branch(base: Base, review: Review) -> None:
    """Create the review's branch, unless it holds the work already. Only a refreshed review moves an existing one."""
    repository = base.review_repository
    ref = f"refs/heads/{review.branch}"
    existing = repository.commit(ref)
    if existing and base.mirror.contains(existing, review.tip):
        return
    if base.clone:
        # Work that was meant for the remote may start from commits that the clone has not fetched.
        known_to_clone = base.commit if review.pushed else review.base
        lfs_delivery.copy_to_clone(base.mirror.path, review.tip, review.base, base.clone.common_dir)
        base.mirror.send(review.tip, known_to_clone, repository)
    may_move = existing == review.replaces and not refresh.is_checked_out(base, review.branch)
    expected = existing if existing and may_move else ""  # The empty value means: only if it is new.
    repository.run("update-ref", "-m", "nightdesk", ref, review.tip, expected)


def _find_ending(context: RunContext, base: Base, review: Review) -> ReviewUpdate | None:
    repository = base.review_repository
    tip = repository.commit(f"refs/heads/{review.branch}") if review.published else review.tip
    if not endings.is_readable(base, review):
        # The owner deleted the branch and git has pruned it, or else the work was lost with the mirror.
        was_deleted = review.published and not tip and base.clone is not None
        return endings.branch_deleted(review) if was_deleted else endings.work_lost(review)
    if tip:  # It may have moved, since someone may have settled a conflict on it.
        return endings.find_conflict(context, base, review, tip)
    if endings.is_on_another_branch(repository, review, "refs/heads/", "refs/remotes/"):
        return None
    if recloned.waits_for_pull(base, review):
        return None
    if endings.would_restore_commits(base, review, review.tip):  # A purge must delete it, so that is no refusal.
        return endings.find_conflict(context, base, review, review.tip)
    return endings.branch_deleted(review)
