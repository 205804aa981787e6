"""Which work a dry run expects to merge by itself, under a standing rule or `auto_merge`."""

from msgspec.structs import replace

from drain.reviews import by_rule, refresh
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from gate.model.entry import Entry, Review
from gate.policy.merging import entries_on_branch, is_class_trusted
from gate.rules import merging as merge_rules
from gate.storage.batch import Batch


def foresee_merges(context: RunContext, batch: Batch, base: Base, tries: list[list[Entry]]) -> list[Entry]:
    """Return the project's entries that would merge tonight. `tries` has the entries of each branch yet to be made."""
    if not base.remote and not by_rule.may_move_base(base):
        return []
    classes = context.orders.auto_merge(base.project)
    merging = []
    for entries in _waiting_by_branch(batch, base):
        review = entries[0].review
        assert review
        if all(merge_rules.merges_unasked(batch, entry, classes) for entry in entries) and _can_merge(base, review):
            merging += entries
    if base.remote:  # A new request waits for its CI, and so for a later night.
        return merging
    for entries in tries:
        if all(_is_covered_once_done(batch, base, entry, classes) for entry in entries):
            merging += entries
    return merging


def _waiting_by_branch(batch: Batch, base: Base) -> list[list[Entry]]:
    name = base.project.name
    reviews = {entry.review.branch: entry.review for entry in batch.busy(project=name) if entry.review}
    return [entries_on_branch(batch, name, reviews[branch]) for branch in sorted(reviews)]


def _can_merge(base: Base, review: Review) -> bool:
    """Whether the branch is as the desk published it, and applies to the base. On a remote it needs a request."""
    if not review.published or review.pushed != (base.remote is not None) or (review.pushed and not review.request):
        return False
    return refresh.find_tip(base, review) == review.tip and not refresh.is_in_conflict(base, review)


def _is_covered_once_done(batch: Batch, base: Base, entry: Entry, classes: set[str]) -> bool:
    is_flagged = entry.contract == "unverified"
    if entry.project != base.project.name or is_flagged or not is_class_trusted(entry):
        return False
    after_its_try = replace(entry, state="review", lease=None)
    return merge_rules.is_allowed(batch, after_its_try, classes)
