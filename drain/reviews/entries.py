"""Reading and writing the entries of a review, which the owner may change at any moment."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from gate.model.entry import Entry
from gate.model.roles import Refused
from gate.policy.merging import open_branches
from gate.storage.batch import Batch, Gate


class ReviewUpdate(NamedTuple):
    """What the desk has learned of a review: the gate's verb that records it, and the reason that the verb is given."""

    verb: Callable[[Batch, str, str], object]
    why: str


def waiting_branches(gate: Gate, project: str) -> set[str] | None:
    """Return the project's branches that an entry waits on. None if an entry is unreadable, and so may be on any."""
    with gate.batch() as batch:
        for id, busy in list(batch.store.ledger.busy.items()):
            if busy.project == project and batch.store.locate(id) and not batch.find_readable(id):
                return None
        return open_branches(batch, project)


def record_update(gate: Gate, entries: list[Entry], update: ReviewUpdate) -> None:
    """Write an update to each of the entries, except those that have left their review since they were read."""
    with suppress(Refused), gate.batch(verb="reconcile") as batch:
        for entry in entries:
            current = batch.find_readable(entry.id)
            if current and current.entry.is_open and current.entry.review == entry.review:
                update.verb(batch, entry.id, update.why)
