"""Merging a review because the owner said so."""

from collections.abc import Collection, Sequence

from drain.reviews import chosen_repairs, endings, removal, unpushed, venues
from drain.reviews.entries import ReviewUpdate, record_update
from drain.reviews.mergeable import MergeFails
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.errors import DeskError
from gate.model.entry import Entry
from gate.model.roles import Actor, Refused
from gate.policy.merging import entries_on_branch, entries_to_merge, why_held_back
from gate.verbs import deciding, reconciling
from gate.verbs.adding import check_text
from gate.verbs.deciding import Decision


def merge(
    context: RunContext,
    actor: Actor,
    decisions: Sequence[Decision],
    *,
    along: Collection[str] | None = None,
    part_of: int | None = None,
) -> list[str]:
    """Merge the entries of these decisions, which share a branch, and return the ids of all that merged.

    `along` names the only other entries that may merge with these; by default, any may that the owner has not set
    aside. `part_of` is the batch of answers that the merge came with.
    """
    with context.gate.batch(actor, "decide") as batch:
        chosen = [batch.get(decision.id, decision.version).entry for decision in decisions]
        actor.require("decide")
        for decision in decisions:
            if decision.note:
                check_text(decision.note, "note")
        chosen_ids = [entry.id for entry in chosen]
        refusal = why_held_back(batch, chosen_ids, along)
        if refusal:
            raise Refused(refusal)
        review = chosen[0].review
        assert review
        on_branch = entries_on_branch(batch, chosen[0].project, review)
        entries = entries_to_merge(batch, on_branch, chosen_ids, along)
        left_out = [entry for entry in on_branch if entry not in entries]
    if chosen[0].push_needs_approval:
        entries = _approve_and_push(context, actor, chosen[0])
        review = entries[0].review
        assert review
    project = context.settings.project(chosen[0].project)
    base = Base.sync(context.home, context.settings, project, pushed=venues.is_pushed(context, project, review))
    endings.refuse_reverted(context, base, entries)
    # Any entry's commit may be on the base by itself, so the branch is merged unless all of them are.
    if not all(entry.review and base.mirror.contains(base.commit, entry.review.commit) for entry in entries):
        _merge_work(context, base, entries, left_out)
    with context.gate.batch(actor, "decide") as batch:
        batch.number = part_of or batch.number
        waiting = [batch.get(entry.id).entry for entry in entries if batch.state_of(entry.id) == "review"]
        deciding.record_merges(batch, waiting, decisions)
        for entry in waiting:
            reconciling.close_as_merged(batch, entry.id, f"Merged into {base.branch} by the owner.")
    for id in sorted({entry.id for entry in entries} - {entry.id for entry in waiting}):
        context.say(f"{id} left the review just as it was merged, so its work is on {base.branch} even so.")
    if left_out and along is None:
        context.say(f"Left in review, as you set that aside: {_list_ids(left_out)}.")
    _tidy_up(context, base)
    return [entry.id for entry in entries]


def _merge_work(context: RunContext, base: Base, entries: list[Entry], left_out: list[Entry]) -> None:
    """Verify and merge the work of `entries`, without the rest of their branch. A failure is put to the owner."""
    review = entries[0].review
    assert review
    if left_out:
        chosen_repairs.require_separable(base, review, entries, left_out)
    try:
        venues.venue_of(context, base.project, review).merge(context, base, review, entries)
    except MergeFails as failure:
        why = f"{failure}. It was tried without {_list_ids(left_out)} of the same branch" if left_out else str(failure)
        record_update(context.gate, entries, ReviewUpdate(reconciling.record_merge_failure, why))
        raise MergeFails(why) from None


def _list_ids(entries: list[Entry]) -> str:
    return ", ".join(entry.id for entry in entries)


def _tidy_up(context: RunContext, base: Base) -> None:
    """Remove the merged branch, and say if the base has yet to be pushed. The merge stands whatever happens here."""
    try:
        if not base.remote:
            base = base.again(context.home, pushed=False)
        reminder = unpushed.reminder(base)
        if reminder:
            context.say(f"{base.project.name}: {reminder}")
        removal.remove_branches(context, base)
    except DeskError as error:
        context.say(f"{base.project.name}: the merged branch is left for the next night to remove: {error}")


def _approve_and_push(context: RunContext, actor: Actor, entry: Entry) -> list[Entry]:
    """Take the owner's `merge` for an approval of the push too. Returns the entries on the branch as they then are."""
    with context.gate.batch(actor, "decide") as batch:
        [approved] = deciding.decide(batch, [Decision(entry.id, "approve", entry.version)])
    venues.publish_waiting(context, approved.entry)
    with context.gate.batch() as batch:
        review = batch.get(entry.id).entry.review
        if not review:
            raise Refused(f"not merged: {entry.id} is back in the queue, and the next night does the work again")
        return entries_on_branch(batch, entry.project, review)
