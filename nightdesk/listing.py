"""What `list` finds, for a caller here or elsewhere."""

from typing import Any

from fleet.errors import BadInput
from gate import index, plan
from gate.door import Gate
from nightdesk import views


def find(gate: Gate, ready: bool, everything: bool, project: str | None) -> dict[str, Any]:
    """The `entries`, and the `faults` of the queue's files."""
    if ready and everything:
        raise BadInput("give ready or all, not both")
    with gate.batch() as batch:
        listing = batch.listing()  # first, since it moves to closed/ what was closed by hand
        closed = index.closed_entries(batch.store) if everything else index.Listing({}, [])
        faults = [*listing.unreadable, *closed.unreadable, *plan.faults(listing.entries, batch.state_of)]
        if ready:
            found = plan.ready(listing.entries.values(), batch)
        else:
            found = sorted((closed.entries | listing.entries).values(), key=lambda entry: entry.id)
    entries = [views.summary(entry) for entry in found if project in (None, entry.project)]
    if project is not None and not entries:  # A mistyped project must not pass for an empty queue.
        from fleet import config

        config.load(gate.home).project(project)
    return {"entries": entries, "faults": faults}
