"""Giving a batch of answers, as the owner or as a standing rule, and undoing a batch of the owner's."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import msgspec

from fleet import clock
from fleet.errors import BadInput
from gate.model.entry import Entry, FrontMatter, Lease
from gate.model.entry_file import EntryFile
from gate.model.events import Answer, Decided, Undone
from gate.model.roles import Refused
from gate.policy import answers
from gate.policy.questions import open_question
from gate.policy.undoing import answers_to_undo, approves_kept_work
from gate.storage.batch import Batch
from gate.verbs import answering, approving, dependents
from gate.verbs.writing import note

SNOOZE = "7d"  # the length of a snooze that is given none
LONGEST_SNOOZE_YEARS = 10

# What an answer can change, and so what `undo` puts back.
_UNDOABLE_FIELDS = (
    "state",
    "needs",
    "reason",
    "why",
    "after",
    "findings",
    "repair_failed",
    "misses",
    "unvouched",
    "filed_outside",
    "approved",
    "review",
    "kept_work",
    "revises",
    "revisions",
    "feedback",
    "judged",
    "lease",
    "snoozed",
    "since",
)


class Decision(NamedTuple):
    """An answer about the entry `id`. `version` is the version that was answered, and `length` is for a snooze.

    `by_repair` is for the retry of a repair that no worker could redo.
    """

    id: str
    answer: Answer
    version: int | None = None
    note: str | None = None
    length: str | None = None
    by_repair: bool = False


def decide(batch: Batch, decisions: list[Decision]) -> list[EntryFile]:
    """Carry out all of these answers, or refuse them all. A merge needs git, so the drain makes it instead."""
    entry_files = [batch.get_open(decision.id, decision.version) for decision in decisions]
    batch.actor.require("decide")
    pairs = list(zip(entry_files, decisions, strict=True))
    events = [_undoable_event(batch, entry_file, decision) for entry_file, decision in pairs]
    drops = [(entry_file, decision) for entry_file, decision in pairs if decision.answer == "drop"]
    others = [(entry_file, decision) for entry_file, decision in pairs if decision.answer != "drop"]
    # Drops go last, so that no other answer clears the question that a drop raises for what comes after it.
    for entry_file, decision in others + drops:
        entry_file.entry.snoozed = None
        _carry_out(batch, entry_file, decision)
    if drops:
        dependents.ask_about_dependents(batch)
    for entry_file, event in zip(entry_files, events, strict=True):
        event.version = entry_file.entry.version  # only now, since a drop also writes the entries that come after it
        batch.emit(event)
    return entry_files


def record_merges(batch: Batch, entries: list[Entry], decisions: Sequence[Decision] = ()) -> None:
    """Record the owner's answer `merge` for each of these entries, as they stood in review, with any note on it."""
    batch.actor.require("decide")
    notes = {decision.id: decision.note for decision in decisions}
    for entry in entries:
        text = notes.get(entry.id)
        batch.emit(_decided_event(batch, entry, Decision(entry.id, "merge", note=text)))
        if text:
            note(batch, entry.id, text)


def undo(batch: Batch, number: int | None = None) -> list[EntryFile]:
    """Take back the owner's batch of answers `number`, or their last. Refuses if an entry has been written since."""
    batch.actor.require("undo")
    events = answers_to_undo(batch, number)
    entry_files = [batch.get(event.entry) for event in events]
    for entry_file, event in zip(entry_files, events, strict=True):
        _restore(batch, entry_file, event)
    dependents.free_dependents(batch, {event.entry for event in events if event.answer == "drop"})
    batch.emit(Undone(batch=events[0].batch))
    return entry_files


def snooze_too_long_error() -> BadInput:
    """Return the error for a snooze that is too long."""
    return BadInput(f"a snooze lasts {LONGEST_SNOOZE_YEARS} years at most: drop the entry instead")


def _decided_event(batch: Batch, entry: Entry, decision: Decision) -> Decided:
    return Decided(
        batch=batch.number,
        entry=entry.id,
        project=entry.project,
        title=entry.title,
        cls=entry.cls,
        reason=open_question(batch, entry),
        answer=decision.answer,
        note=decision.note,
    )


def _undoable_event(batch: Batch, entry_file: EntryFile, decision: Decision) -> Decided:
    """Return the answer's event, with the values that `undo` would put back."""
    event = _decided_event(batch, entry_file.entry, decision)
    event.before = {name: msgspec.to_builtins(getattr(entry_file.entry, name)) for name in _UNDOABLE_FIELDS}
    if decision.answer in ("drop", "done") or approves_kept_work(event):
        event.before["result"] = entry_file.body.read("Result")
    return event


def _carry_out(batch: Batch, entry_file: EntryFile, decision: Decision) -> None:
    """Apply one answer, or refuse it if it does not fit the entry's question."""
    entry = entry_file.entry
    question = open_question(batch, entry)
    refusal = answers.why_refused(decision.answer, entry, question, by_owner=batch.actor.role == "owner")
    if refusal:
        raise Refused(refusal).with_hint(answers.hint_for_refused(decision.answer, entry))
    batch.get_open(entry.id)  # If the entry was named twice, the first answer may have closed it.
    match decision.answer:
        case "retry":
            answering.retry(batch, entry_file, decision.note, by_repair=decision.by_repair)
        case "revise":
            answering.revise(batch, entry_file, decision.note)
        case "approve" if question != "approval" and entry.push_needs_approval:
            answering.approve_push(batch, entry_file, decision.note)
        case "approve" if question != "approval":
            answering.approve_kept_work(batch, entry_file, decision.note)
        case "approve":
            approving.approve(batch, entry.id, decision.note)
        case "drop":
            answering.drop(batch, entry_file, decision.note)
        case "snooze":
            answering.snooze(batch, entry_file, decision.note, _snooze_length(decision))
        case "mine":
            answering.give_to_owner(batch, entry_file, decision.note)
        case "done":
            answering.mark_done(batch, entry_file, decision.note)
        case "merge":
            raise ValueError("a merge needs git, so the drain must make it")


def _snooze_length(decision: Decision) -> timedelta:
    duration = SNOOZE if decision.length is None else decision.length
    length = timedelta(seconds=round(clock.seconds(duration)))
    if length.days > LONGEST_SNOOZE_YEARS * 366:
        raise snooze_too_long_error()
    return length


def _restore(batch: Batch, entry_file: EntryFile, event: Decided) -> None:
    """Put an entry back as it was before this answer."""
    entry = entry_file.entry
    if event.note and (event.answer in ("retry", "revise", "snooze", "mine") or approves_kept_work(event)):
        # Notes only grow, and workers read them.
        note(batch, entry.id, f"I take back that {event.answer}, and its note.")
    before = msgspec.convert({"project": entry.project, "title": entry.title, **event.before}, FrontMatter)
    if before.lease and entry.lease != before.lease and _holder_has_moved_on(batch, before.lease):
        before.state = "pending"
        before.lease = None
    for name in event.before.keys() & _UNDOABLE_FIELDS:
        setattr(entry, name, getattr(before, name))
    if event.answer in ("retry", "revise"):
        entry_file.body.take_back_retry(batch.night)
    if "result" in event.before:
        entry_file.body.write("Result", event.before["result"])
    batch.keep_since(entry)
    batch.save(entry_file, "undo", event.answer)


def _holder_has_moved_on(batch: Batch, lease: Lease) -> bool:
    """Whether an ended lease cannot be given back to its holder.

    A process gives up a try whose lease has ended, and a worker that holds another entry may not hold two.
    """
    if lease.holder == "owner":
        return False
    return bool(lease.process) or any(entry.holder == lease.holder for entry in batch.busy(held=True))
