"""Taking an entry and giving it back: `claim`, `renew`, `release`, and the reaper."""

import os
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from fleet import clock
from gate.model.body import REPAIR
from gate.model.entry import Acceptance, Entry, Lease
from gate.model.entry_file import EntryFile
from gate.model.events import Try, Usage
from gate.model.roles import Refused, proof
from gate.model.workers import WorkerProfile
from gate.policy import plan
from gate.policy.expiry import lease_status
from gate.storage.batch import Batch
from gate.verbs.tries import end_try


class LeaseTerms(NamedTuple):
    """How long a lease lasts: for a `length`, while a `process` lives, or with neither until it is released."""

    holder: str
    length: str | None = None
    process: str | None = None
    profile: WorkerProfile | None = None
    allowance_usd: float = 0.0


class Claim(NamedTuple):
    entry_file: EntryFile
    token: str


def claim(batch: Batch, id: str, hold: LeaseTerms, if_version: int | None = None) -> Claim:
    batch.actor.require("claim")
    entry_file = batch.get(id, if_version)
    entry = entry_file.entry
    _require_free(batch, hold)
    addressee = plan.addressee(entry, batch.now) if entry.state == "pending" else None
    if addressee not in (None, hold.holder):
        raise Refused(f"{id} is assigned to {addressee}, not to {hold.holder}")
    if why := plan.obstacle(entry, batch.busy(project=entry.project) if entry.locks else (), batch, [hold.holder]):
        raise Refused(f"{id} {why}", news=entry.kind == "proposal")
    if objection := _objection(entry, hold):
        raise Refused(objection)
    window = entry.assignment.until if entry.assignment and addressee else None
    if _is_addressed(entry, hold):
        entry.accepted, entry.misses = Acceptance(by=hold.holder, at=batch.now), 0
    entry.assignment = None
    token = f"{hold.holder}.{os.urandom(16).hex()}"
    entry.state = "in_progress"
    entry.lease = Lease(
        holder=hold.holder, proof=proof(token), since=batch.now, process=hold.process, verify=entry.verify
    )
    entry.lease.by_night, entry.lease.window = batch.actor.role == "desk", window
    entry.lease.allowance_usd = hold.allowance_usd
    _extend(entry.lease, hold.length, batch.now)
    batch.save(entry_file, "claim")
    return Claim(entry_file, token)


def claim_next(batch: Batch, hold: LeaseTerms, project: str | None = None) -> Claim:
    batch.actor.require("claim")
    _require_free(batch, hold)
    for entry in offered(batch, hold):
        if project in (None, entry.project):
            return claim(batch, entry.id, hold)
    raise Refused("nothing is ready to claim", news=False)


def offered(batch: Batch, hold: LeaseTerms) -> Iterator[Entry]:
    """What a worker may claim: its own inbox first, then in the queue's order."""
    ready = plan.ready(batch.listing().entries.values(), batch, [hold.holder])
    own = [entry for entry in ready if entry.assignment and _is_addressed(entry, hold)]
    others = (entry for entry in ready if not _is_addressed(entry, hold))
    return (entry for entry in chain(own, others) if not _objection(entry, hold))


def renew(batch: Batch, id: str, length: str | None = None, if_version: int | None = None) -> EntryFile:
    entry_file = batch.get(id, if_version)
    batch.actor.require("renew")
    batch.actor.require_lease(entry_file.entry)
    assert entry_file.entry.lease
    _extend(entry_file.entry.lease, length or entry_file.entry.lease.length, batch.now)
    entry_file.entry.lease.since = batch.now
    batch.save(entry_file, "renew")
    return entry_file


def release(batch: Batch, id: str, if_version: int | None = None) -> EntryFile:
    """The owner needs no token, and so can take back an entry whose holder has gone quiet."""
    entry_file = batch.get(id, if_version)
    batch.actor.require("release")
    if batch.actor.role != "owner":
        batch.actor.require_lease(entry_file.entry)
    elif not entry_file.entry.lease:
        raise Refused(f"nobody holds {id}")
    entry_file.entry.state, entry_file.entry.lease = "pending", None
    batch.save(entry_file, "release")
    return entry_file


def reap(batch: Batch) -> None:
    batch.actor.require("judge")
    for entry in batch.busy(held=True):
        lease = entry.lease
        if lease and lease_status(batch, lease) == "expired":
            attempt = Try(
                night=clock.night_of(lease.since or batch.now),
                worker=lease.holder,
                outcome="interrupted",
                detail="the process that held it is gone" if lease.process else "its lease ran out",
                child=bool(lease.process) and lease.holder != REPAIR and not entry.check_only,
                usage=Usage(charged_usd=lease.allowance_usd) if lease.allowance_usd else None,
            )
            end_try(batch, batch.get(entry.id), attempt, "reap")


def _is_addressed(entry: Entry, hold: LeaseTerms) -> bool:
    return entry.assignment is not None and entry.assignment.to == hold.holder


def _objection(entry: Entry, hold: LeaseTerms) -> str | None:
    return hold.profile.why_not_take(entry) if hold.profile else None


def _require_free(batch: Batch, hold: LeaseTerms) -> None:
    """The desk's own leases are exempt: it runs a worker's children side by side, and repairs in bundles."""
    if batch.actor.role == "worker":
        for entry in batch.busy(held=True):
            if entry.holder == hold.holder:
                raise Refused(f"{hold.holder} already holds {entry.id}: finish or release that first", news=False)


def _extend(lease: Lease, length: str | None, now: datetime) -> None:
    if length:
        until = now + timedelta(seconds=clock.seconds(length))
        lease.length, lease.until = length, max(until, lease.window or until)
