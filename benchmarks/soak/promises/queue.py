"""What `list` says of the queue, held against the cases, git and the forge."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.soak.promises import truth
from benchmarks.soak.world import Run, World


def kept(world: World, run: Run) -> Iterator[str]:
    for id in {id for earlier in world.runs[-2:] for id in earlier.before.queue} - set(run.after.queue):
        yield f"{id} has vanished"


def filed(world: World, run: Run) -> Iterator[str]:
    """Each trouble on a base has an open entry. A flaky test may go unseen, and a chore may not be due."""
    waiting = {entry.key: entry for entry in run.after.queue.values() if entry.is_open}
    for key, case in world.cases.items():
        if case.project not in truth.reached(world, run) or case.turned_down or case.kind in ("flaky", "chore"):
            continue
        entry = waiting.get(key)
        if case.reverted and not (entry and entry.reason == "reverted"):
            yield f"the work on {case.name} was reverted, and the owner is not asked about it"
        elif not entry and not world.is_mended(case, run.after):
            yield f"{case.name} ({case.kind}) is on the base of {case.project}, and has no open entry"


def closed_with_cause(world: World, run: Run) -> Iterator[str]:
    """Look at what this run closed. `decide merge` is checked as it answers."""
    for entry in run.after.queue.values():
        case = world.cases.get(entry.key)
        earlier = run.before.queue.get(entry.id)
        if not case:
            yield f"{entry.id} is about no trouble that there ever was: {entry.title}"
        elif entry.is_open or (earlier and not earlier.is_open):
            continue
        elif case.kind == "chore":
            if not (world.has_desks_work(case, run.after) or world.is_mended(case, run.after)):
                yield f"the chore's {entry.id} is {entry.state}, and the base lacks its work"
        elif entry.state == "done" and not world.is_mended(case, run.after):
            yield f"{entry.id} is done, and {case.name} ({case.kind}) is not mended on the base"
        elif entry.state == "dropped" and not case.turned_down:
            yield f"{entry.id} is dropped, and the owner never turned it down"


def reviews_are_there(world: World, run: Run) -> Iterator[str]:
    """An entry in review has a branch to merge, with an open request where there is a forge."""
    offered = {(offer.project, offer.name, offer.url) for offer in truth.offers(world, run.after)}
    for entry in run.after.queue.values():
        is_due = entry.state == "review" and entry.project in truth.reached(world, run)
        if is_due and (entry.project, entry.branch, entry.url) not in offered:
            yield f"{entry.id} is in review, and {entry.branch} is not there to be merged"


def requests_are_wanted(world: World, run: Run) -> Iterator[str]:
    wanted = {offer.url for offer in truth.offers(world, run.after)}
    for project in truth.reached(world, run):
        for request in run.after.sights[project].requests:
            if request.state == "open" and request.url not in wanted:
                yield f"request {request.number} of {project} is open, and has nothing that the owner wants"


def filed_once(world: World, run: Run) -> Iterator[str]:
    """A case has one entry and one branch. A chore has one of each at a time."""
    entries = [e for e in run.after.queue.values() if e.key in world.cases]
    counted = [entry.key for entry in entries if entry.is_open or world.cases[entry.key].kind != "chore"]
    yield from (f"{name} has {count} entries" for (_, name), count in Counter(counted).items() if count > 1)
    offers = [offer for offer in truth.offers(world, run.after) if offer.project in truth.reached(world, run)]
    offered = Counter(case for offer in offers for case in offer.cases)
    yield from (f"{case.name} is offered on {count} branches" for case, count in offered.items() if count > 1)
    for project, sight in run.after.sights.items():
        requested = Counter(request.branch for request in sight.requests)
        yield from (f"{branch} of {project} has {count} requests" for branch, count in requested.items() if count > 1)
