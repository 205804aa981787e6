"""Whether queue and trace agree, worked out from the files themselves and from no cache."""

from collections.abc import Iterator

from gate.model.entry_file import digest
from gate.model.events import Stamp, Written
from gate.storage import index, trace
from gate.storage.batch import Batch


def disagreements(batch: Batch) -> Iterator[str]:
    """Hand edits are adopted first, so they are none."""
    store = batch.store
    closed, listing = index.closed_entries(store), batch.listing()
    yield from (*listing.unreadable, *closed.unreadable)
    stamps: dict[str, Stamp] = {}
    yield from _replay(batch, stamps)
    entries = closed.entries | listing.entries
    for id in sorted(entries.keys() - stamps.keys()):
        yield f"{id} is in the queue, and the trace knows nothing of it"
    for id, stamp in stamps.items():
        path = store.locate(id)
        if not path and stamp.state not in ("done", "dropped"):
            yield f"{id} is open in the trace, and its file is gone"
        elif path and id in entries and digest(path.read_bytes()) != stamp.digest:
            yield f"{store.label(path)} is not what the trace last wrote, at version {stamp.version}"


def _replay(batch: Batch, stamps: dict[str, Stamp]) -> Iterator[str]:
    seq = 0
    for path in trace.paths(batch.store.home.traces):
        label, unreadable, out_of_order = batch.store.label(path), 0, 0
        for event in map(trace.decode, trace.lines(path)):
            if event is None:
                unreadable += 1
                continue
            out_of_order += event.seq <= seq
            seq = event.seq
            if isinstance(event, Written):
                stamps[event.entry.id] = event.entry
        if unreadable:
            yield f"{label}: {unreadable} of its lines cannot be read"
        if out_of_order:
            yield f"{label}: its events are out of order, or written twice"
