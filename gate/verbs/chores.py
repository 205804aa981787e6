"""The desk's writes for chores: filing one, putting its work in review, and closing one that has nothing to do."""

from typing import NamedTuple

from gate.model.body import Body
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile, present_contract
from gate.model.roles import Refused
from gate.storage.batch import Batch
from gate.verbs import reconciling, transitions, tries
from gate.verbs.tries import TryResult


class ChoreWork(NamedTuple):
    """What a run of a recurring chore made: its entry's terms and facts as they now are, and the desk's verdict."""

    entry: Entry
    facts: str
    verdict: TryResult


def find_open(batch: Batch, name: str, project: str) -> Entry | None:
    """Return the open entry of a chore in a project."""
    for entry in batch.listing().entries.values():
        if entry.project == project and entry.chore and entry.chore.name == name:
            return entry
    return None


def file(batch: Batch, entry: Entry, facts: str) -> EntryFile:
    """Add the entry of a recurring chore. Refuses a second one in a project."""
    batch.actor.require("judge")
    assert entry.chore
    other = find_open(batch, entry.chore.name, entry.project)
    if other:
        raise Refused(f"{entry.chore.name} already has the entry {other.id} in {entry.project}", news=False)
    entry_file = EntryFile(entry, Body())
    entry_file.body.write("Facts", facts)
    batch.create(entry_file, "file")
    return entry_file


def record_work(batch: Batch, work: ChoreWork) -> None:
    """Make the work its entry's review, in place of any that waits. A new entry is filed first."""
    batch.actor.require("judge")
    id = work.entry.id
    entry_file = batch.get_open(id) if batch.is_taken(id) else file(batch, work.entry, work.facts)
    entry = entry_file.entry
    if entry.lease:
        batch.actor.require_lease(entry)
    entry.title = work.entry.title
    entry.run = work.entry.run
    entry.locks = work.entry.locks
    entry.chore = work.entry.chore
    entry.judged = present_contract(entry)
    if entry.reason in ("ci", "unmergeable") or entry.reason in tries.ANSWERED_BY_A_TRY:
        entry.clear_question()
    entry_file.body.write("Facts", work.facts)
    entry_file.body.write("Result", "")
    tries.record_success(batch, entry_file, work.verdict, "run")


def close_as_unchanged(batch: Batch, id: str) -> None:
    """Close an entry whose command changed nothing. The note does not mention it."""
    entry_file = batch.get_open(id)
    batch.actor.require("judge")
    batch.actor.require_lease(entry_file.entry)
    transitions.close(batch, entry_file, state="done", verb="unchanged", why="It ran, and changed nothing.")


def withdraw(batch: Batch, id: str, why: str) -> None:
    """Drop a chore's entry in the desk's name. Unlike one that the owner drops, its change may be offered again."""
    chore = batch.get_open(id).entry.chore
    assert chore
    chore.diff = None
    reconciling.withdraw_entry(batch, id, why)
