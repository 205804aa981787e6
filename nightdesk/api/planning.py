"""What `plan` shows: the order of the work, and what holds it up."""

from typing import NamedTuple

from fleet.home import Home
from gate.model.entry import Entry
from gate.policy import plan
from gate.policy.plan import Plan as Plan
from gate.storage.batch import Gate


class PlannedQueue(NamedTuple):
    """The plan, the open entries by id, and what is wrong with the queue's files."""

    plan: Plan
    entries: dict[str, Entry]
    faults: list[str]


def read_plan(home: Home) -> PlannedQueue:
    with Gate(home).batch() as batch:
        listing = batch.listing()
        done_ids = [id for id, row in batch.store.ledger.rows() if row.state == "done"]
        return PlannedQueue(
            plan=plan.build_plan(listing.entries, batch, done_ids),
            entries=listing.entries,
            faults=[*listing.unreadable, *plan.dependency_faults(listing.entries, batch.state_of)],
        )
