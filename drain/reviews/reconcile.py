"""What became of each review: merged, closed, in conflict, or still waiting."""

from collections import defaultdict
from contextlib import suppress

from drain import reviews
from drain.reviews import delivery, judging, records
from drain.reviews.records import Fate
from drain.workspace.base import Base
from drain.workspace.context import RunContext, Unknown
from gate.model.entry import Entry
from gate.verbs import closing


def reconcile(context: RunContext, base: Base, entries: list[Entry]) -> None:
    """An outage on the way ends it, and what could not be told stays unchanged."""
    branches = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.id):
        if entry.review:
            branches[entry.review.branch].append(entry)
    for on_branch in branches.values():
        with suppress(Unknown):
            _follow(context, base, on_branch)
    if base.remote:
        delivery.close_unwanted(context, base)


def conclude(context: RunContext, base: Base) -> None:
    """Close what merged by itself tonight. It comes after the drain, whose scan and base are older than the merge."""
    if base.remote and base.remote.merged:
        records.settle(context, base.remote.merged, Fate(closing.merged, f"Merged into {base.branch} by itself."))


def _follow(context: RunContext, base: Base, entries: list[Entry]) -> None:
    left = []
    for entry in entries:
        assert entry.review
        if not (fate := judging.landed(context, base, entry, entry.review)):
            left.append(entry)
            continue
        if entry.review.request and base.fetched(entry.review.branch) not in (None, entry.review.tip):
            delivery.forget(base, entry.review)  # A person's commits are on it, so it is theirs to close.
        records.settle(context, [entry], fate)
    if left and (review := left[0].review):
        reviews.venue(context, base.project, review).follow(context, base, review, left)
