"""Filing, refreshing and closing the entries for a red base and for a flaky test."""

from typing import NamedTuple

from fleet.files import printable
from gate.model.body import Body
from gate.model.entry import DEFAULT_PRIORITY, Entry
from gate.model.entry_file import EntryFile, digest, present_contract
from gate.model.roles import Actor
from gate.storage.batch import Batch
from gate.verbs import transitions

_WATCH = Actor("lens", "watch")


class WatchEntry(NamedTuple):
    """What the watch asks for. `verify` was red at `red_at`. With `why_owner`, no worker could do it."""

    project: str
    cls: str
    title: str
    facts: str
    verify: str
    red_at: str
    tests: list[str]
    culprit: str | None = None
    repeat_runs: int | None = None
    priority: int = DEFAULT_PRIORITY
    why_owner: str | None = None


def is_watch_entry(entry: Entry) -> bool:
    """Whether the watch filed the entry. The owner may give a task of their own the same class."""
    return entry.by == str(_WATCH)


def file(batch: Batch, wanted: WatchEntry, returns: str | None = None) -> str:
    """Add an entry, and return its id. `returns` is the done entry that did not end the fault."""
    batch.actor.require("judge")
    entry = Entry(
        id=batch.next_id(),
        project=wanted.project,
        title=wanted.title,
        cls=wanted.cls,
        repeat_runs=wanted.repeat_runs,
        priority=wanted.priority,
        returns=returns,
    )
    entry_file = EntryFile(entry, Body())
    _fill_in(entry_file, wanted, with_prose=True)
    if wanted.why_owner:
        entry.ask_owner("escalated", wanted.why_owner)
    desk = batch.actor
    batch.actor = _WATCH
    batch.create(entry_file, "file")
    batch.actor = desk
    return entry.id


def refresh(batch: Batch, id: str, wanted: WatchEntry) -> None:
    """Bring a waiting entry up to date with what is now known. A title or facts that the owner has edited stay."""
    batch.actor.require("judge")
    entry_file = batch.find_readable(id)
    if not entry_file or entry_file.entry.state != "pending":
        return
    entry = entry_file.entry
    if (entry.culprit, entry.tests, entry.verify) == (wanted.culprit, wanted.tests, wanted.verify):
        return
    _fill_in(entry_file, wanted, with_prose=entry.described == _digest_of_prose(entry_file))
    batch.save(entry_file, "refresh")


def close_as_green(batch: Batch, id: str, why: str) -> None:
    """Close an entry as done, because its tests pass on the base with no work of the desk's."""
    batch.actor.require("judge")
    transitions.close(batch, batch.get_open(id), state="done", verb="gone", why=why)


def _fill_in(entry_file: EntryFile, wanted: WatchEntry, *, with_prose: bool) -> None:
    entry = entry_file.entry
    entry.verify = wanted.verify
    entry.tests = wanted.tests
    entry.culprit = wanted.culprit
    entry.red_at = wanted.red_at
    if with_prose:
        entry.title = printable(wanted.title)
        entry_file.body.write("Facts", printable(wanted.facts))
    entry.normalize()
    entry.judged = present_contract(entry)
    if with_prose:
        entry.described = _digest_of_prose(entry_file)


def _digest_of_prose(entry_file: EntryFile) -> str:
    return digest(f"{entry_file.entry.title}\n{entry_file.body.read('Facts')}".encode())
