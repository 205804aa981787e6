"""Reading and writing a review's entries, which the owner may change at any moment."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from drain.workspace.base import Base
from drain.workspace.context import RunContext
from gate.model.entry import Entry, Review
from gate.model.roles import Refused
from gate.storage.batch import Batch


class Fate(NamedTuple):
    verb: Callable[[Batch, str, str], object]
    why: str


def on_branch(batch: Batch, base: Base, review: Review) -> list[Entry]:
    busy = batch.busy(project=base.project.name)
    return sorted((e for e in busy if e.review and e.review.branch == review.branch), key=lambda entry: entry.id)


def waiting_branches(context: RunContext, base: Base) -> set[str] | None:
    """None while one of the project's entries cannot be read, since that one may be on any branch."""
    with context.gate.batch() as batch:
        ids = [id for id, busy in batch.store.ledger.busy.items() if busy.project == base.project.name]
        if any(batch.store.locate(id) and not batch.readable(id) for id in ids):
            return None
        return {entry.review.branch for entry in batch.busy(project=base.project.name) if entry.review}


def settle(context: RunContext, entries: list[Entry], fate: Fate) -> None:
    """Passes over an entry that has left its review since it was read."""
    with suppress(Refused), context.gate.batch(verb="reconcile") as batch:
        for entry in entries:
            if (
                (entry_file := batch.readable(entry.id))
                and entry_file.entry.is_open
                and entry_file.entry.review == entry.review
            ):
                fate.verb(batch, entry.id, fate.why)
