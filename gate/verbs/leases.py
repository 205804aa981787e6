"""Taking an entry and giving it back: `claim`, `renew`, `release`, and ending the leases that have expired."""

import os
from collections.abc import Container, Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from fleet import clock
from gate.model.body import CHECKER, REPAIR
from gate.model.entry import Acceptance, Entry, Lease
from gate.model.entry_file import EntryFile
from gate.model.events import Try, Usage
from gate.model.roles import Refused, token_digest
from gate.model.workers import WorkerProfile
from gate.policy import plan
from gate.policy.expiry import lease_status
from gate.storage.batch import Batch
from gate.verbs.tries import ANSWERED_BY_A_TRY, end_try


class LeaseTerms(NamedTuple):
    """Who claims, and for how long: for a `length`, while a `process` lives, or with neither until released.

    `profile` limits which entries the holder takes, and `allowance_usd` is what its agent may spend.
    """

    holder: str
    length: str | None = None
    process: str | None = None
    profile: WorkerProfile | None = None
    allowance_usd: float = 0.0


class ClaimedEntry(NamedTuple):
    """A claimed entry, and the token that its holder needs for every later write."""

    entry_file: EntryFile
    token: str


def claim(batch: Batch, id: str, terms: LeaseTerms, if_version: int | None = None) -> ClaimedEntry:
    """Put a lease on a ready entry. If it was assigned to this holder, that counts as accepting it."""
    batch.actor.require("claim")
    entry_file = batch.get(id, if_version)
    entry = entry_file.entry
    _require_no_other_lease(batch, terms)
    assignee = plan.assigned_worker(entry, batch.now) if entry.state == "pending" else None
    if assignee not in (None, terms.holder):
        raise Refused(f"{id} is assigned to {assignee}, not to {terms.holder}")
    not_ready = why_not_ready_now(batch, entry, [terms.holder])
    if not_ready:
        raise Refused(f"{id} {not_ready}", news=entry.kind == "proposal")
    not_taken = _why_not_take(entry, terms)
    if not_taken:
        raise Refused(not_taken)
    return _put_lease(batch, entry_file, terms, is_assigned=assignee is not None)


def claim_on_request(batch: Batch, id: str, terms: LeaseTerms) -> ClaimedEntry:
    """Put the desk's lease on an entry that the owner wants tried now. A question stays until a try answers it."""
    batch.actor.require("judge")
    entry_file = batch.get(id)
    not_ready = why_not_on_request(batch, entry_file.entry)
    if not_ready:
        raise Refused(f"{id} {not_ready}", news=False)
    entry_file.entry.snoozed = None
    return _put_lease(batch, entry_file, terms, is_assigned=False)


def why_not_on_request(batch: Batch, entry: Entry) -> str | None:
    """Return why the owner cannot have an entry tried now. A snooze or an assignment does not stand in the way."""
    needs = None if entry.reason in ANSWERED_BY_A_TRY else entry.needs
    return why_not_ready_now(batch, replace(entry, needs=needs, snoozed=None, assignment=None))


def _put_lease(batch: Batch, entry_file: EntryFile, terms: LeaseTerms, *, is_assigned: bool) -> ClaimedEntry:
    entry = entry_file.entry
    token = f"{terms.holder}.{os.urandom(16).hex()}"
    entry.lease = Lease(
        holder=terms.holder,
        proof=token_digest(token),
        since=batch.now,
        window=entry.assignment.until if entry.assignment and is_assigned else None,
        process=terms.process,
        verify=entry.command,
        contract=entry.contract,
        repeat_runs=entry.repeat_runs,
        by_night=batch.actor.role == "desk",
        allowance_usd=terms.allowance_usd,
    )
    _set_length(entry.lease, terms.length, batch.now)
    if entry.is_assigned_to(terms.holder):
        entry.accepted = Acceptance(by=terms.holder, at=batch.now)
        entry.misses = 0
    entry.assignment = None
    entry.state = "in_progress"
    batch.save(entry_file, "claim")
    return ClaimedEntry(entry_file, token)


def why_not_ready_now(batch: Batch, entry: Entry, workers: Container[str] = ()) -> str | None:
    """Return why one entry is not ready for `workers`, or None if it is. This does not list the queue."""
    busy = batch.busy(project=entry.project) if entry.locks else []
    return plan.why_not_ready(entry, busy, batch, workers)


def claim_next(batch: Batch, terms: LeaseTerms, project: str | None = None) -> ClaimedEntry:
    """Claim the first entry that the holder may take, in one project or in any."""
    batch.actor.require("claim")
    _require_no_other_lease(batch, terms)
    for entry in claimable_entries(batch, terms):
        if project in (None, entry.project):
            return claim(batch, entry.id, terms)
    raise Refused("nothing is ready to claim", news=False)


def claimable_entries(batch: Batch, terms: LeaseTerms) -> Iterator[Entry]:
    """Return the entries that a worker may claim: its own inbox first, then the rest in the queue's order."""
    ready = plan.ready(batch.listing().entries.values(), batch, [terms.holder])
    own = [entry for entry in ready if entry.assignment and entry.is_assigned_to(terms.holder)]
    others = (entry for entry in ready if not entry.is_assigned_to(terms.holder))
    return (entry for entry in chain(own, others) if not _why_not_take(entry, terms))


def renew(batch: Batch, id: str, length: str | None = None, if_version: int | None = None) -> EntryFile:
    """Start the lease's time again, with a new `length` or the one that it has."""
    entry_file = batch.get(id, if_version)
    batch.actor.require("renew")
    batch.actor.require_lease(entry_file.entry)
    lease = entry_file.entry.lease
    assert lease
    _set_length(lease, length or lease.length, batch.now)
    lease.since = batch.now
    batch.save(entry_file, "renew")
    return entry_file


def release(batch: Batch, id: str, if_version: int | None = None) -> EntryFile:
    """End a lease. The owner needs no token, and so can take back an entry whose holder has gone quiet."""
    entry_file = batch.get(id, if_version)
    batch.actor.require("release")
    if batch.actor.role != "owner":
        batch.actor.require_lease(entry_file.entry)
    elif not entry_file.entry.lease:
        raise Refused(f"nobody holds {id}")
    entry_file.entry.return_to_queue()
    batch.save(entry_file, "release")
    return entry_file


def reap(batch: Batch) -> None:
    """End each expired lease, and record its try as interrupted."""
    batch.actor.require("judge")
    for entry in batch.busy(held=True):
        lease = entry.lease
        if lease and lease_status(batch, lease) == "expired":
            attempt = Try(
                night=clock.night_of(lease.since or batch.now),
                worker=lease.holder,
                outcome="interrupted",
                detail="the process that held it is gone" if lease.process else "its lease ran out",
                child=bool(lease.process) and lease.holder not in (REPAIR, CHECKER) and not entry.check_only,
                usage=Usage(charged_usd=lease.allowance_usd) if lease.allowance_usd else None,
            )
            end_try(batch, batch.get(entry.id), attempt, "reap")


def _why_not_take(entry: Entry, terms: LeaseTerms) -> str | None:
    return terms.profile.why_not_take(entry) if terms.profile else None


def _require_no_other_lease(batch: Batch, terms: LeaseTerms) -> None:
    """Refuse a worker that already holds an entry.

    The desk's own leases are exempt: it runs a worker's children side by side, and repairs in bundles.
    """
    if batch.actor.role == "worker":
        for entry in batch.busy(held=True):
            if entry.holder == terms.holder:
                raise Refused(f"{terms.holder} already holds {entry.id}: finish or release that first", news=False)


def _set_length(lease: Lease, length: str | None, now: datetime) -> None:
    """Make the lease end `length` from now, but not before its assignment's window does."""
    if length:
        until = now + timedelta(seconds=clock.seconds(length))
        lease.length = length
        lease.until = max(until, lease.window) if lease.window else until
