"""When a lease or an assignment has run out, and when a lease is overdue."""

from datetime import datetime, timedelta
from typing import Literal

from gate.model.entry import Assignment, Entry, Lease
from gate.storage import liveness
from gate.storage.batch import Batch

_OVERDUE_AFTER = timedelta(days=7)


def has_run_out(period: Lease | Assignment, now: datetime) -> bool:
    """Whether its end has passed. One with no end never runs out."""
    return period.until is not None and now >= period.until


def lease_status(batch: Batch, lease: Lease) -> Literal["live", "overdue", "expired"]:
    """Return how a lease stands. An `expired` one may be taken away; about an `overdue` one the owner is asked.

    A process's lease lasts as long as the process. Any other is overdue a week after its claim or last renewal.
    """
    if lease.process:
        return "live" if liveness.is_alive(batch.store.home, lease.process) else "expired"
    if has_run_out(lease, batch.now):
        return "expired"
    if lease.since and batch.now - lease.since > _OVERDUE_AFTER:
        return "overdue"
    return "live"


def is_overdue(batch: Batch, entry: Entry) -> bool:
    """Whether the entry has been held for so long that the owner should be asked."""
    return entry.lease is not None and lease_status(batch, entry.lease) == "overdue"
