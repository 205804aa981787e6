"""A batch of answers, by the owner or by a standing rule, and taking the owner's last one back."""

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
from gate.storage import history
from gate.storage.batch import Batch
from gate.verbs import approving, closing
from gate.verbs.writing import note

SNOOZE = "7d"
LONGEST_SNOOZE_YEARS = 10

# What an answer can change, and so what `undo` puts back.
_RESTORED = (
    "state",
    "needs",
    "reason",
    "why",
    "after",
    "findings",
    "repair_failed",
    "misses",
    "unvouched",
    "approved",
    "review",
    "lease",
    "snoozed",
    "since",
)


class Decision(NamedTuple):
    """`version` is the one that the answer was given to. `length` is for a snooze."""

    id: str
    answer: Answer
    version: int | None = None
    note: str | None = None
    length: str | None = None


def decide(batch: Batch, decisions: list[Decision]) -> list[EntryFile]:
    """All or nothing. A merge needs git, so the drain makes it, and then calls `merged`."""
    entry_files = [batch.get_open(decision.id, decision.version) for decision in decisions]
    batch.actor.require("decide")
    events = [
        _undoable(batch, entry_file, decision) for entry_file, decision in zip(entry_files, decisions, strict=True)
    ]
    # Drops go last, so that no other answer settles the question that a drop raises for what comes after it.
    for entry_file, decision in sorted(
        zip(entry_files, decisions, strict=True), key=lambda pair: pair[1].answer == "drop"
    ):
        entry_file.entry.snoozed = None
        _answer(batch, entry_file, decision)
    if any(decision.answer == "drop" for decision in decisions):
        closing.ask_about_dependents(batch)
    for entry_file, event in zip(entry_files, events, strict=True):
        event.version = entry_file.entry.version  # only now, since a drop also writes the entries that come after it
        batch.emit(event)
    return entry_files


def merged(batch: Batch, entries: list[Entry]) -> None:
    """Record the owner's merges, given the entries as they stood in review."""
    batch.actor.require("decide")
    for entry in entries:
        batch.emit(_case(batch, entry, Decision(entry.id, "merge")))


def undo(batch: Batch) -> list[EntryFile]:
    """Refused if any entry of the last batch has been written since."""
    batch.actor.require("undo")
    last = _last_batch(batch)
    entry_files = [batch.get(event.entry) for event in last]
    for entry_file, event in zip(entry_files, last, strict=True):
        if entry_file.entry.version != event.version:
            raise Refused(f"{event.entry} has changed since you answered {event.answer}, so nothing was taken back")
    for entry_file, event in zip(entry_files, last, strict=True):
        _restore(batch, entry_file, event)
    closing.free_dependents(batch, {event.entry for event in last if event.answer == "drop"})
    batch.emit(Undone(batch=last[0].batch))
    return entry_files


def too_long() -> BadInput:
    return BadInput(f"a snooze lasts {LONGEST_SNOOZE_YEARS} years at most: drop the entry instead")


def _case(batch: Batch, entry: Entry, decision: Decision) -> Decided:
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


def _undoable(batch: Batch, entry_file: EntryFile, decision: Decision) -> Decided:
    event = _case(batch, entry_file.entry, decision)
    event.before = {name: msgspec.to_builtins(getattr(entry_file.entry, name)) for name in _RESTORED}
    if decision.answer in ("drop", "done"):
        event.before["result"] = entry_file.body.read("Result")
    return event


def _answer(batch: Batch, entry_file: EntryFile, decision: Decision) -> None:
    entry = entry_file.entry
    question = open_question(batch, entry)
    refusal = answers.why_refused(decision.answer, entry, question, by_owner=batch.actor.role == "owner")
    if refusal:
        raise Refused(refusal)
    if decision.answer == "snooze":
        _snooze(batch, entry_file, decision)
    elif decision.answer == "mine":
        _take(batch, entry_file, decision)
    elif decision.answer == "retry" and entry.lease:
        _give_back(batch, entry_file, decision)
    else:
        verbs = {"retry": closing.retry, "approve": approving.approve, "drop": closing.drop, "done": closing.done}
        verbs[decision.answer](batch, entry.id, decision.note, None)


def _give_back(batch: Batch, entry_file: EntryFile, decision: Decision) -> None:
    """An entry with no contract cannot be tried, so it goes back to waiting for one."""
    entry = entry_file.entry
    entry.state, entry.lease = "pending", None
    if entry.lacks_contract:
        _prepare(batch, entry_file, decision)
        entry.settle()
        entry_file.body.add_retry(batch.night)
        batch.save(entry_file, "retry")
    else:
        closing.retry(batch, entry.id, decision.note)


def _snooze(batch: Batch, entry_file: EntryFile, decision: Decision) -> None:
    length = timedelta(seconds=round(clock.seconds(SNOOZE if decision.length is None else decision.length)))
    if length.days > LONGEST_SNOOZE_YEARS * 366:
        raise too_long()
    _prepare(batch, entry_file, decision)
    entry_file.entry.snoozed = until = batch.now + length
    batch.save(entry_file, "snooze", f"until {until:%Y-%m-%d %H:%M}")


def _take(batch: Batch, entry_file: EntryFile, decision: Decision) -> None:
    entry = entry_file.entry
    _prepare(batch, entry_file, decision)
    entry.state, entry.lease = "in_progress", Lease(holder="owner", since=batch.now)
    entry.since = batch.now
    entry.settle()
    batch.save(entry_file, "mine")


def _prepare(batch: Batch, entry_file: EntryFile, decision: Decision) -> None:
    if decision.note:
        note(batch, entry_file.entry.id, decision.note)


def _last_batch(batch: Batch) -> list[Decided]:
    """The owner's newest, without its merges. Refused where that leaves nothing to take back."""
    found: list[Decided] = []
    for event in history.newest_first(batch.store.home):
        if found and event.seq < found[0].batch:
            break
        if isinstance(event, Undone) and (not found or event.batch == found[0].batch):
            raise Refused("your last answers are taken back already, and undo goes no further")
        if isinstance(event, Decided) and event.actor == "owner" and (not found or event.batch == found[0].batch):
            found.append(event)
    if not (undoable := [event for event in reversed(found) if event.answer != "merge"]):
        raise Refused("your last answer was a merge, which cannot be undone" if found else "you have given no answer")
    return undoable


def _restore(batch: Batch, entry_file: EntryFile, event: Decided) -> None:
    entry = entry_file.entry
    if event.note and event.answer in ("retry", "snooze", "mine"):
        # Notes only grow, and workers read them.
        note(batch, entry.id, f"I take back that {event.answer}, and its note.")
    before = msgspec.convert({"project": entry.project, "title": entry.title, **event.before}, FrontMatter)
    if before.lease and entry.lease != before.lease and _has_moved_on(batch, before.lease):
        before.state, before.lease = "pending", None
    for name in event.before.keys() & _RESTORED:
        setattr(entry, name, getattr(before, name))
    if event.answer == "retry":
        entry_file.body.take_back_retry(batch.night)
    if "result" in event.before:
        entry_file.body.write("Result", event.before["result"])
    batch.keep_since(entry)
    batch.save(entry_file, "undo", event.answer)


def _has_moved_on(batch: Batch, lease: Lease) -> bool:
    """The night gives up a try whose lease has ended, and a worker holds one entry at a time."""
    if lease.holder == "owner":
        return False
    return bool(lease.process) or any(entry.holder == lease.holder for entry in batch.busy(held=True))
