"""Finding out what became of each review: merged, closed, in conflict, or still waiting."""

from collections import defaultdict
from contextlib import suppress

from drain.reviews import delivery, endings, removal, venues
from drain.reviews.entries import ReviewUpdate, record_update
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import CannotJudge
from gate.model.entry import Entry
from gate.policy.revising import branches_in_revision
from gate.storage.batch import Gate
from gate.verbs import reconciling


def reviews_by_project(gate: Gate) -> dict[str, list[Entry]]:
    """Return the entries that are in review, by project. A project with none gives an empty list."""
    reviews = defaultdict(list)
    with gate.batch() as batch:
        for entry in batch.busy():
            if entry.review:
                reviews[entry.project].append(entry)
    return reviews


def reconcile(context: RunContext, base: Base, entries: list[Entry]) -> None:
    """Bring a project's reviews up to date with git and the forge. One that cannot be judged stays as it is."""
    entries = removal.restore(context, base, entries)
    by_branch = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.id):
        assert entry.review
        by_branch[entry.review.branch].append(entry)
    for on_branch in by_branch.values():
        with suppress(CannotJudge):
            _reconcile_branch(context, base, on_branch)
    if base.remote:
        delivery.close_unwanted_requests(context, base)


def close_auto_merged(context: RunContext, base: Base) -> None:
    """Close the entries that merged by themselves in this run.

    This comes after the drain, whose scan and base are older than the merge.
    """
    if base.remote and base.remote.auto_merged:
        update = ReviewUpdate(reconciling.close_as_merged, f"Merged into {base.branch} by itself.")
        record_update(context.gate, base.remote.auto_merged, update)


def _is_in_revision(context: RunContext, entry: Entry) -> bool:
    """Whether another repair on the entry's branch was sent back. The branch is left alone until that has ended."""
    if not entry.review or not entry.review.repaired:
        return False
    with context.gate.batch() as batch:
        return entry.review.branch in branches_in_revision(batch, entry.project)


def _reconcile_branch(context: RunContext, base: Base, entries: list[Entry]) -> None:
    """Close the entries whose work is on the base, and let the branch's venue follow the rest."""
    unmerged = []
    for entry in entries:
        review = entry.review
        assert review
        merged = endings.find_merge(context, base, entry, review)
        if not merged:
            unmerged.append(entry)
            continue
        if review.request and base.mirror.fetched(review.branch) not in (None, review.tip):
            delivery.forget_request(base, review)  # A person's commits are on it, so it is theirs to close.
        record_update(context.gate, [entry], merged)
    if unmerged and not _is_in_revision(context, unmerged[0]):
        review = unmerged[0].review
        assert review
        venues.venue_of(context, base.project, review).follow(context, base, review, unmerged)
