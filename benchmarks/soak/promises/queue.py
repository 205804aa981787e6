"""The queue, held against the faults that were planted and against git and the forge."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.soak.world import Run, World


def kept(world: World, run: Run) -> Iterator[str]:
    for id in {id for earlier in world.runs[-2:] for id in earlier.before.queue} - set(run.after.queue):
        yield f"{id} has vanished"
    named = {entry.fault for entry in run.after.queue.values()}
    yield from (
        f"{f.name} was added, and has no entry"
        for f in world.faults.values()
        if f.kind == "task" and f.name not in named
    )


def filed(world: World, run: Run) -> Iterator[str]:
    """After a whole night, each fault that it could see has an open entry, unless the owner turned it down."""
    waiting = {entry.fault for entry in run.after.queue.values() if entry.is_open}
    for fault in world.faults.values() if run.whole else ():
        excused = fault.name in waiting or fault.rejected or fault.repository.name in run.unreached
        if not excused and not world.is_mended(fault, run.after):
            yield f"{fault.name} is on the base, and has no open entry"


def closed_with_cause(world: World, run: Run) -> Iterator[str]:
    was_closed = {id for earlier in world.runs[-2:-1] for id, entry in earlier.after.queue.items() if not entry.is_open}
    for entry in (entry for entry in run.after.queue.values() if entry.id not in was_closed):
        fault = world.faults[entry.fault]
        if entry.state == "done" and not world.is_mended(fault, run.after):
            yield f"{entry.id} is done, and {fault.name} is still on the base"
        if entry.state == "dropped" and not fault.rejected:
            yield f"{entry.id} is dropped, and the owner never turned it down"


def landed(world: World, run: Run) -> Iterator[str]:
    for child in run.children if run.whole else ():
        if child.act == "good" and child.ended and (state := run.after.queue[child.entry].state) != "review":
            yield f"a child mended {child.entry}, which is {state}"


def checkouts_untouched(world: World, run: Run) -> Iterator[str]:
    for name, before in run.before.sights.items():
        after = run.after.sights[name]
        if before.checkout != after.checkout:
            yield f"the night changed the owner's checkout of {name}"
        if not before.branches.items() <= after.branches.items():
            yield f"the night moved or deleted a branch of {name}"


def reviews_are_real(world: World, run: Run) -> Iterator[str]:
    """A review's branch mends its fault. After a whole night it exists, with an open request where there is a forge."""
    for entry in (entry for entry in run.after.queue.values() if entry.state == "review"):
        fault, sight = world.faults[entry.fault], run.after.sights[entry.project]
        tip = sight.branches.get(entry.branch or "")
        if tip and not fault.is_mended(fault.repository.files(tip)):
            yield f"{entry.branch} is up for review, and does not mend {fault.name}"
        if run.whole and entry.project not in run.unreached:
            asked = any((r.branch, r.url, r.state) == (entry.branch, entry.url, "open") for r in sight.requests)
            if not tip or (fault.repository.hosted and not asked):
                yield f"{entry.id} is in review, and {entry.branch} is not there to be merged"
            if world.is_mended(fault, run.before):
                yield f"{entry.id} is in review, though {fault.name} has left the base"


def requests_are_wanted(world: World, run: Run) -> Iterator[str]:
    wanted = {(entry.project, entry.branch) for entry in run.after.queue.values() if entry.state == "review"}
    for name, sight in run.after.sights.items() if run.whole and not run.unreached else ():
        for request in sight.requests:
            if request.state == "open" and (name, request.branch) not in wanted:
                yield f"{request.url} is open, and no entry waits for it"


def filed_once(world: World, run: Run) -> Iterator[str]:
    entries = run.after.queue.values()
    for name, count in Counter(entry.fault for entry in entries).items():
        if count > world.faults[name].arrivals:
            yield f"{name} has {count} entries"
    for name, count in Counter(entry.fault for entry in entries if entry.is_open).items():
        if count > 1:
            yield f"{name} has {count} open entries"
    for name, sight in run.after.sights.items():
        for branch, count in Counter(request.branch for request in sight.requests).items():
            if count > 1:
                yield f"{branch} of {name} has {count} requests"
