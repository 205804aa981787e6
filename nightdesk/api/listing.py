"""What `list` finds, for a caller here or elsewhere."""

import re
from contextlib import suppress
from typing import Any

from fleet import files
from fleet.errors import BadInput, suggest
from fleet.home import MAX_CONFIG_BYTES
from gate.policy import plan
from gate.storage import index
from gate.storage.batch import Batch, Gate
from nightdesk.api import views


def find(gate: Gate, ready: bool, everything: bool, project: str | None) -> dict[str, Any]:
    """The `entries`, and the `faults` of the queue's files."""
    if ready and everything:
        raise BadInput("give ready or all, not both")
    with gate.batch() as batch:
        listing = batch.listing()  # first, since it moves to closed/ what was closed by hand
        closed = index.closed_entries(batch.store) if everything else index.Listing({}, [])
        faults = [*listing.unreadable, *closed.unreadable, *plan.faults(listing.entries, batch.state_of)]
        with suppress(BadInput):  # A broken config must not hide the queue.
            faults += _strays(batch)
        if ready:
            found = plan.ready(listing.entries.values(), batch)
        else:
            found = sorted((closed.entries | listing.entries).values(), key=lambda entry: entry.id)
    entries = [views.summary(entry) for entry in found if project in (None, entry.project)]
    if project is not None and not entries:  # A mistyped project must not pass for an empty queue.
        from nightdesk.runtime import config

        config.load(gate.home).project(project)
    return {"entries": entries, "faults": faults}


def _strays(batch: Batch) -> list[str]:
    """Entries whose project the config lacks. Loading it is slow, so first their names are sought among its words."""
    home, entries = batch.store.home, batch.listing().entries.values()
    words = re.findall(r"[\w.-]+", files.read_text(home.config, MAX_CONFIG_BYTES))
    if not (absent := {entry.project for entry in entries}.difference(word.removesuffix(".git") for word in words)):
        return []
    from nightdesk.runtime import config

    names = [project.name for project in config.load(home).projects]
    faults = []
    for name in sorted(absent.difference(names)):
        first, *others = (entry.id for entry in entries if entry.project == name)
        problem = f"no project is called {name!r}" + f" (named here and in {len(others)} more)" * bool(others)
        faults.append(str(batch.get(first).error("project", f"{problem}; {suggest(name, names)}")))
    return faults
