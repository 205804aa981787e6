"""What each answer does to one entry. `deciding.decide` has checked the role, and that the answer fits."""

from datetime import timedelta

from fleet.errors import BadInput
from gate.model.entry import Feedback, Lease
from gate.model.entry_file import EntryFile, present_contract
from gate.policy.revising import has_open_feedback
from gate.storage.batch import Batch
from gate.verbs import revising, transitions, verdicts, writing


def retry(batch: Batch, entry_file: EntryFile, note: str | None, *, by_repair: bool = False) -> None:
    """End any lease, and start the count of tries again. Work in review is to be redone, on a new branch.

    A repair is then redone by a worker, unless `by_repair`, or unless nothing was wrong with it but its merge.
    """
    entry = entry_file.entry
    if entry.lease:
        entry.return_to_queue()
    _add_note(batch, entry_file, note)
    if entry.lacks_contract:  # It cannot be tried, so saving it asks the owner for a contract again.
        entry.clear_question()
        entry_file.body.add_retry(batch.night)
    else:
        entry.after = [other for other in entry.after if batch.state_of(other) != "dropped"]
        entry.misses = 0
        may_repeat = by_repair or (entry.reason == "unmergeable" and not note)
        entry.repair_failed = entry.review is not None and entry.review.repaired and not may_repeat
        transitions.discard_review(entry)
        entry.clear_question()
        entry_file.body.add_retry(batch.night, batch.actor.signature)
    batch.save(entry_file, "retry")


def revise(batch: Batch, entry_file: EntryFile, note: str | None) -> None:
    """Send a review back for one more try that builds on its work. The note is needless if feedback is still open."""
    entry = entry_file.entry
    if not note and not has_open_feedback(entry):
        raise BadInput(f"a revision of {entry.id} needs a note that says what to change").with_hint("Pass --note")
    _add_note(batch, entry_file, note)
    text = note or "Deal with what was said above."
    revising.send_back(batch, entry_file, [Feedback(id=f"owner-{entry.version}", by="The owner", text=text, asks=True)])


def approve_kept_work(batch: Batch, entry_file: EntryFile, note: str | None) -> None:
    """Make the work of the last failed try the entry's review. The caller has it published afterwards."""
    entry = entry_file.entry
    review = entry.kept_work
    assert review
    _add_note(batch, entry_file, note)
    review.flags = review.flags or ["it was not seen to meet its contract"]
    review.waived = True
    entry.review = review
    entry.state = "review"
    entry.judged = present_contract(entry)
    entry.clear_question()
    entry_file.body.add_result(*verdicts.describe_waiver(review, batch.night))
    batch.save(entry_file, "approve", "its kept work is a flagged review")


def approve_push(batch: Batch, entry_file: EntryFile, note: str | None) -> None:
    """Allow the push of a review that changes hooks or CI. The caller has it published afterwards."""
    review = entry_file.entry.review
    assert review
    _add_note(batch, entry_file, note)
    review.needs_approval = False
    review.approved = True
    batch.save(entry_file, "approve", "it may be pushed")


def drop(batch: Batch, entry_file: EntryFile, note: str | None) -> None:
    """Close the entry as dropped. After its last drop, the caller must call `ask_about_dependents`."""
    why = note or f"Dropped by {_who_answers(batch)}."
    transitions.close(batch, entry_file, state="dropped", verb="drop", why=why)


def mark_done(batch: Batch, entry_file: EntryFile, note: str | None) -> None:
    """Close the entry as done, without running its contract."""
    why = note or f"Done, by the word of {_who_answers(batch)}."
    transitions.close(batch, entry_file, state="done", verb="done", why=why)


def snooze(batch: Batch, entry_file: EntryFile, note: str | None, length: timedelta) -> None:
    """Keep the entry from the workers and out of the sitting for this long."""
    _add_note(batch, entry_file, note)
    until = batch.now + length
    entry_file.entry.snoozed = until
    batch.save(entry_file, "snooze", f"until {until:%Y-%m-%d %H:%M}")


def give_to_owner(batch: Batch, entry_file: EntryFile, note: str | None) -> None:
    """Carry out `mine`: the owner holds the entry, on a lease with no end."""
    _add_note(batch, entry_file, note)
    entry = entry_file.entry
    entry.state = "in_progress"
    entry.lease = Lease(holder="owner", since=batch.now)
    entry.since = batch.now
    entry.clear_question()
    batch.save(entry_file, "mine")


def _add_note(batch: Batch, entry_file: EntryFile, note: str | None) -> None:
    if note:
        writing.note(batch, entry_file.entry.id, note)


def _who_answers(batch: Batch) -> str:
    return f"the rule {batch.actor.name}" if batch.actor.role == "rule" else "the owner"
