"""Putting entries in workers' inboxes: `assign`, `accept`, and windows that run out. It adds no state."""

from collections import Counter
from datetime import timedelta

from gate.model.entry import Assignment, Entry, spell_state
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused
from gate.model.workers import WorkerProfile, WorkerProfiles
from gate.policy import plan
from gate.policy.expiry import has_run_out
from gate.storage.batch import Batch
from gate.verbs import leases
from gate.verbs.leases import Claim, LeaseTerms

MISSES_ALLOWED = 2


def assign(batch: Batch, id: str, profile: WorkerProfile, if_version: int | None = None) -> EntryFile:
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("assign")
    entry = entry_file.entry
    if entry.kind == "proposal" or entry.state != "pending":
        what = "a proposal" if entry.kind == "proposal" else spell_state(entry.state)
        raise Refused(f"{id} is {what}, so it cannot be assigned")
    if entry.needs:
        raise Refused(f"{id} needs the owner first: {entry.why}")
    if objection := profile.why_not_suited(entry):
        raise Refused(objection)
    address(batch, entry_file, profile, expected=profile.mode != "accept")
    return entry_file


def hand_out(
    batch: Batch, profiles: WorkerProfiles, project: str | None = None, cls: str | None = None
) -> list[EntryFile]:
    """All that is ready, each to the least loaded of those that take it. Entries that share a lock wait their turn."""
    batch.actor.require("assign")
    entries = list(batch.listing().entries.values())
    locks = plan.Locks(entry for entry in entries if entry.state == "pending" and plan.addressee(entry, batch.now))
    load = Counter(entry.holder or plan.addressee(entry, batch.now) for entry in entries)
    entry_files = []
    for entry in plan.ready(entries, batch):
        able = [profile for profile in profiles.values() if not profile.why_not_suited(entry)]
        if able and locks.admit(entry) and project in (None, entry.project) and cls in (None, entry.cls):
            profile = min(able, key=lambda profile: load[profile.name])
            load[profile.name] += 1
            locks.add(entry)
            entry_files.append(assign(batch, entry.id, profile))
    return entry_files


def address(batch: Batch, entry_file: EntryFile, profile: WorkerProfile, *, expected: bool) -> None:
    """`expected`: letting the window run out is a miss."""
    until = batch.now + timedelta(seconds=profile.window_s)
    entry_file.entry.accepted = None  # That of an earlier assignment would pass for the answer to this one.
    entry_file.entry.assignment = Assignment(to=profile.name, since=batch.now, until=until, expected=expected)
    batch.save(entry_file, "assign", profile.name)


def inbox(batch: Batch, name: str) -> list[Entry]:
    """Next first. An entry whose window has run out stays here until someone takes it, unless that was a miss."""
    entries = batch.listing().entries.values()
    mine = (e for e in entries if e.state == "pending" and e.assignment and e.assignment.to == name)
    return sorted(mine, key=plan.rank)


def accept(batch: Batch, id: str | None, hold: LeaseTerms, if_version: int | None = None) -> Claim:
    """A claim of one's own assignment."""
    batch.actor.require("claim")
    if id is None:
        ready = {entry.id for entry in plan.ready(batch.listing().entries.values(), batch, [hold.holder])}
        id = next((entry.id for entry in inbox(batch, hold.holder) if entry.id in ready), None)
        if id is None:
            raise Refused(f"nothing is ready in the inbox of {hold.holder}", news=False)
    entry = batch.get(id, if_version).entry
    if entry.state == "pending" and not (entry.assignment and entry.assignment.to == hold.holder):
        to = entry.assignment.to if entry.assignment else "nobody"
        raise Refused(f"{id} is assigned to {to}, not to {hold.holder}")
    return leases.claim(batch, id, hold)


def lapse(batch: Batch) -> None:
    """Count the misses. A worker that wakes by its own schedule misses nothing, nor does one that could not start."""
    batch.actor.require("judge")
    for id in list(batch.store.ledger.expected):
        entry_file = batch.readable(id)
        if not (entry_file and (assignment := entry_file.entry.assignment)) or not has_run_out(assignment, batch.now):
            continue
        entry = entry_file.entry
        entry.assignment = None
        entry.misses += not plan.obstacle(entry, batch.busy(project=entry.project) if entry.locks else (), batch)
        if entry.misses >= MISSES_ALLOWED and not entry.needs:
            entry.ask_owner("missed", f"it was assigned {entry.misses} times and not accepted, last by {assignment.to}")
        batch.save(entry_file, "miss", assignment.to)
