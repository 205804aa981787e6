"""Checking that the queue and the trace agree, from the files themselves and from no cache."""

from collections.abc import Iterator

from gate.model.entry_file import digest
from gate.model.events import Stamp, Written
from gate.storage import index, trace
from gate.storage.batch import Batch
from gate.storage.store import Store


def disagreements(batch: Batch) -> Iterator[str]:
    """Yield a sentence for each disagreement. Listing the entries adopts hand edits first, so those are none."""
    store = batch.store
    closed_listing = index.closed_entries(store)
    open_listing = batch.listing()
    yield from open_listing.unreadable
    yield from closed_listing.unreadable
    stamps, trace_faults = _read_trace(store)
    yield from trace_faults
    entries = closed_listing.entries | open_listing.entries
    for id in sorted(entries.keys() - stamps.keys()):
        yield f"{id} is in the queue, and the trace knows nothing of it"
    for id, stamp in stamps.items():
        path = store.locate(id)
        if not path and stamp.state not in ("done", "dropped"):
            yield f"{id} is open in the trace, and its file is gone"
        elif path and id in entries and digest(path.read_bytes()) != stamp.digest:
            yield f"{store.label(path)} is not what the trace last wrote, at version {stamp.version}"


def _read_trace(store: Store) -> tuple[dict[str, Stamp], list[str]]:
    """Return each entry's last stamp by its id, and a sentence for each fault in the trace's files."""
    stamps = {}
    faults = []
    last_seq = 0
    for path in trace.paths(store.home.traces):
        unreadable = 0
        out_of_order = False
        for event in map(trace.decode, trace.lines(path)):
            if event is None:
                unreadable += 1
                continue
            if event.seq <= last_seq:
                out_of_order = True
            last_seq = event.seq
            if isinstance(event, Written):
                stamps[event.entry.id] = event.entry
        if unreadable:
            faults.append(f"{store.label(path)}: {unreadable} of its lines cannot be read")
        if out_of_order:
            faults.append(f"{store.label(path)}: its events are out of order, or written twice")
    return stamps, faults
