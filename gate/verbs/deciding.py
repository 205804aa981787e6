"""A batch of answers, by the owner or by a standing rule, and taking the owner's last one back."""

from datetime import timedelta
from typing import NamedTuple

import msgspec

from fleet import clock
from fleet.errors import BadInput
from gate import sitting, trace
from gate.door import Batch
from gate.entry import Entry, Front, Lease
from gate.events import Answer, Decided, Undone
from gate.page import Page
from gate.roles import Refused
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


def decide(batch: Batch, decisions: list[Decision]) -> list[Page]:
    """All or nothing. A merge needs git, so the drain makes it, and then calls `merged`."""
    pages = [batch.open_page(decision.id, decision.version) for decision in decisions]
    batch.actor.require("decide")
    events = [_undoable(batch, page, decision) for page, decision in zip(pages, decisions, strict=True)]
    # Drops go last, so that no other answer settles the question that a drop raises for what comes after it.
    for page, decision in sorted(zip(pages, decisions, strict=True), key=lambda pair: pair[1].answer == "drop"):
        page.entry.snoozed = None
        _answer(batch, page, decision)
    if any(decision.answer == "drop" for decision in decisions):
        closing.ask_about_dependents(batch)
    for page, event in zip(pages, events, strict=True):
        event.version = page.entry.version  # only now, since a drop also writes the entries that come after it
        batch.emit(event)
    return pages


def merged(batch: Batch, entries: list[Entry]) -> None:
    """Record the owner's merges, given the entries as they stood in review."""
    batch.actor.require("decide")
    for entry in entries:
        batch.emit(_case(batch, entry, Decision(entry.id, "merge")))


def undo(batch: Batch) -> list[Page]:
    """Refused if any entry of the last batch has been written since."""
    batch.actor.require("undo")
    last = _last_batch(batch)
    pages = [batch.page(event.entry) for event in last]
    for page, event in zip(pages, last, strict=True):
        if page.entry.version != event.version:
            raise Refused(f"{event.entry} has changed since you answered {event.answer}, so nothing was taken back")
    for page, event in zip(pages, last, strict=True):
        _restore(batch, page, event)
    closing.free_dependents(batch, {event.entry for event in last if event.answer == "drop"})
    batch.emit(Undone(batch=last[0].batch))
    return pages


def too_long() -> BadInput:
    return BadInput(f"a snooze lasts {LONGEST_SNOOZE_YEARS} years at most: drop the entry instead")


def _case(batch: Batch, entry: Entry, decision: Decision) -> Decided:
    return Decided(
        batch=batch.number,
        entry=entry.id,
        project=entry.project,
        title=entry.title,
        cls=entry.cls,
        reason=sitting.concern(batch, entry),
        answer=decision.answer,
        note=decision.note,
    )


def _undoable(batch: Batch, page: Page, decision: Decision) -> Decided:
    event = _case(batch, page.entry, decision)
    event.before = {name: msgspec.to_builtins(getattr(page.entry, name)) for name in _RESTORED}
    if decision.answer in ("drop", "done"):
        event.before["result"] = page.body.read("Result")
    return event


def _answer(batch: Batch, page: Page, decision: Decision) -> None:
    entry = page.entry
    if decision.answer == "snooze":
        _snooze(batch, page, decision)
    elif decision.answer == "mine":
        _take(batch, page, decision)
    elif decision.answer == "retry" and _may_take_back(batch, entry):
        _give_back(batch, page, decision)
    else:
        verbs = {"retry": closing.retry, "approve": approving.approve, "drop": closing.drop, "done": closing.done}
        verbs[decision.answer](batch, entry.id, decision.note, None)


def _may_take_back(batch: Batch, entry: Entry) -> bool:
    is_own = entry.holder == "owner" and batch.actor.role == "owner"
    return is_own or sitting.concern(batch, entry) == "overdue"


def _give_back(batch: Batch, page: Page, decision: Decision) -> None:
    """An entry with no contract cannot be tried, so it goes back to waiting for one."""
    entry = page.entry
    entry.state, entry.lease = "pending", None
    if entry.lacks_contract:
        _prepare(batch, page, decision)
        entry.settle()
        page.body.add_retry(batch.night)
        batch.save(page, "retry")
    else:
        closing.retry(batch, entry.id, decision.note)


def _snooze(batch: Batch, page: Page, decision: Decision) -> None:
    length = timedelta(seconds=round(clock.seconds(SNOOZE if decision.length is None else decision.length)))
    if length.days > LONGEST_SNOOZE_YEARS * 366:
        raise too_long()
    _prepare(batch, page, decision)
    page.entry.snoozed = until = batch.now + length
    batch.save(page, "snooze", f"until {until:%Y-%m-%d %H:%M}")


def _take(batch: Batch, page: Page, decision: Decision) -> None:
    entry = page.entry
    if entry.state == "review":
        raise Refused(f"{entry.id} is in review: merge it, drop it or have it redone")
    if entry.lease and not _may_take_back(batch, entry):
        raise Refused(f"{entry.id} is held by {entry.holder}: release it first")
    _prepare(batch, page, decision)
    entry.state, entry.lease = "in_progress", Lease(holder="owner", since=batch.now)
    entry.since = batch.now
    entry.settle()
    batch.save(page, "mine")


def _prepare(batch: Batch, page: Page, decision: Decision) -> None:
    if page.entry.kind == "proposal":
        raise Refused(f"{page.entry.id} is a proposal: rank it or drop it")
    if decision.note:
        note(batch, page.entry.id, decision.note)


def _last_batch(batch: Batch) -> list[Decided]:
    """The owner's newest, without its merges. Refused where that leaves nothing to take back."""
    found: list[Decided] = []
    for event in trace.backwards(trace.paths(batch.store.home.traces)):
        if found and event and event.seq < found[0].batch:
            break
        if isinstance(event, Undone) and (not found or event.batch == found[0].batch):
            raise Refused("your last answers are taken back already, and undo goes no further")
        if isinstance(event, Decided) and event.actor == "owner" and (not found or event.batch == found[0].batch):
            found.append(event)
    if not (answers := [event for event in reversed(found) if event.answer != "merge"]):
        raise Refused("your last answer was a merge, which cannot be undone" if found else "you have given no answer")
    return answers


def _restore(batch: Batch, page: Page, event: Decided) -> None:
    entry = page.entry
    if event.note and event.answer in ("retry", "snooze", "mine"):
        # Notes only grow, and workers read them.
        note(batch, entry.id, f"I take back that {event.answer}, and its note.")
    before = msgspec.convert({"project": entry.project, "title": entry.title, **event.before}, Front)
    if before.lease and entry.lease != before.lease and _has_moved_on(batch, before.lease):
        before.state, before.lease = "pending", None
    for name in event.before.keys() & _RESTORED:
        setattr(entry, name, getattr(before, name))
    if event.answer == "retry":
        page.body.take_back_retry(batch.night)
    if "result" in event.before:
        page.body.write("Result", event.before["result"])
    batch.keep_since(entry)
    batch.save(page, "undo", event.answer)


def _has_moved_on(batch: Batch, lease: Lease) -> bool:
    """The night gives up a try whose lease has ended, and a worker holds one entry at a time."""
    if lease.holder == "owner":
        return False
    return bool(lease.process) or any(entry.holder == lease.holder for entry in batch.busy(held=True))
