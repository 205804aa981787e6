"""Assigning entries to workers: `assign`, the inbox, `accept`, and assignments that run out.

An assigned entry stays pending, so this adds no state.
"""

from collections import Counter
from datetime import timedelta

from gate.model.entry import Assignment, Entry, state_in_words
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused
from gate.model.workers import WorkerProfile, WorkerProfiles
from gate.policy import plan
from gate.policy.expiry import has_run_out
from gate.policy.locks import LockSet
from gate.storage.batch import Batch
from gate.verbs import leases
from gate.verbs.leases import ClaimedEntry, LeaseTerms

MISSES_ALLOWED = 2


def assign(batch: Batch, id: str, profile: WorkerProfile, if_version: int | None = None) -> EntryFile:
    """Reserve a pending entry for a worker, for the length of that worker's window."""
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("assign")
    entry = entry_file.entry
    if entry.kind == "proposal" or entry.state != "pending":
        what = "a proposal" if entry.kind == "proposal" else state_in_words(entry.state)
        raise Refused(f"{id} is {what}, so it cannot be assigned")
    if entry.needs:
        raise Refused(f"{id} needs the owner first: {entry.why}")
    why_not = profile.why_not_suited(entry)
    if why_not:
        raise Refused(why_not)
    save_assignment(batch, entry_file, profile, expected=profile.mode != "accept")
    return entry_file


def assign_all(
    batch: Batch, profiles: WorkerProfiles, project: str | None = None, cls: str | None = None
) -> list[EntryFile]:
    """Assign each ready entry to the least loaded worker that takes it.

    Entries that share a lock wait their turn, and those with a repair are left to the night.
    """
    batch.actor.require("assign")
    entries = list(batch.listing().entries.values())
    locks = LockSet(entry for entry in entries if entry.state == "pending" and plan.assigned_worker(entry, batch.now))
    load = Counter(entry.holder or plan.assigned_worker(entry, batch.now) for entry in entries)
    assigned = []
    for entry in plan.ready(entries, batch):
        is_selected = project in (None, entry.project) and cls in (None, entry.cls) and not entry.has_repair
        suited = [profile for profile in profiles.values() if not profile.why_not_suited(entry)]
        if is_selected and suited and not locks.overlaps(entry):
            least_loaded = min(suited, key=lambda profile: load[profile.name])
            load[least_loaded.name] += 1
            locks.add(entry)
            assigned.append(assign(batch, entry.id, least_loaded))
    return assigned


def save_assignment(batch: Batch, entry_file: EntryFile, profile: WorkerProfile, *, expected: bool) -> None:
    """Assign the entry, with no checks. If the worker is `expected`, letting the window run out is a miss."""
    until = batch.now + timedelta(seconds=profile.window_s)
    entry_file.entry.accepted = None  # That of an earlier assignment would pass for the answer to this one.
    entry_file.entry.assignment = Assignment(to=profile.name, since=batch.now, until=until, expected=expected)
    batch.save(entry_file, "assign", profile.name)


def inbox(batch: Batch, name: str) -> list[Entry]:
    """Return the pending entries that are assigned to a worker, the most urgent first.

    An entry whose window has run out stays here until someone takes it, unless that was a miss.
    """
    entries = batch.listing().entries.values()
    assigned = [entry for entry in entries if entry.state == "pending" and entry.is_assigned_to(name)]
    return sorted(assigned, key=plan.urgency_key)


def accept(batch: Batch, id: str | None, terms: LeaseTerms, if_version: int | None = None) -> ClaimedEntry:
    """Claim an entry that is assigned to the caller. With no `id`, it is the first ready one in its inbox."""
    batch.actor.require("claim")
    if id is None:
        id = _first_ready_in_inbox(batch, terms.holder)
    entry = batch.get(id, if_version).entry
    if entry.state == "pending" and not entry.is_assigned_to(terms.holder):
        assignee = entry.assignment.to if entry.assignment else "nobody"
        raise Refused(f"{id} is assigned to {assignee}, not to {terms.holder}")
    return leases.claim(batch, id, terms)


def _first_ready_in_inbox(batch: Batch, name: str) -> str:
    for entry in plan.ready(batch.listing().entries.values(), batch, [name]):
        if entry.is_assigned_to(name):
            return entry.id
    raise Refused(f"nothing is ready in the inbox of {name}", news=False)


def expire_leases_and_assignments(batch: Batch) -> None:
    """Take back all that has run out. Whoever is about to claim calls this first."""
    leases.reap(batch)
    expire_assignments(batch)


def expire_assignments(batch: Batch) -> None:
    """End the assignments that have run out, count each as a miss, and ask the owner after too many.

    A worker that wakes by its own schedule misses nothing, nor does one whose entry was not ready.
    """
    batch.actor.require("judge")
    for entry_file in batch.all_readable(batch.store.ledger.expected):
        entry = entry_file.entry
        assignment = entry.assignment
        if assignment is None or not has_run_out(assignment, batch.now):
            continue
        entry.assignment = None
        if not leases.why_not_ready_now(batch, entry):
            entry.misses += 1
        if entry.misses >= MISSES_ALLOWED and not entry.needs:
            entry.ask_owner("missed", f"it was assigned {entry.misses} times and not accepted, last by {assignment.to}")
        batch.save(entry_file, "miss", assignment.to)
