"""The children that really started, held against the rules for tries.

In a run that was struck, a try may have been judged or cut off. The checks allow for either.
"""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.soak.children import Child
from benchmarks.soak.world import MAX_NEW_REVIEWS, MAX_OPEN_REVIEWS, MAX_TRIES, Run, World

NIGHTS_ALLOWED = 3


class Tried(NamedTuple):
    run: Run
    child: Child

    @property
    def failed(self) -> bool:
        return self.run.after.queue[self.child.entry].state != "review" and not self.escalated

    @property
    def escalated(self) -> bool:
        """One that timed out on its way may or may not have been heard."""
        return self.child.act == "escalates" and (
            self.child.ended or self.run.after.queue[self.child.entry].reason == "escalated"
        )


def history(world: World, id: str) -> list[Tried]:
    """An entry's tries since the owner last said `retry`."""
    runs = world.runs[world.retried.get(id, 0) :]
    return [Tried(run, child) for run in runs for child in run.children if child.entry == id]


def fruitless_nights(tries: list[Tried]) -> range:
    """Every count that could be true."""
    sure = {tried.run.night for tried in tries if tried.failed and tried.run.whole}
    return range(len(sure), len({tried.run.night for tried in tries if tried.failed}) + 1)


def within_allowance(world: World, run: Run) -> Iterator[str]:
    for id in {child.entry for child in run.children}:
        earlier, entry = history(world, id)[:-1], run.after.queue[id]
        fault = world.faults[entry.fault]
        if any(tried.run.night == run.night and (tried.run.whole or tried.run is run) for tried in earlier):
            yield f"{id} was tried twice on the night of {run.night}"
        counts = fruitless_nights(earlier)
        # Two fruitless nights and two interrupted ones are the most that leave an entry with the desk.
        if counts[0] >= NIGHTS_ALLOWED or counts[-1] > 2 * (NIGHTS_ALLOWED - 1):
            yield f"{id} was tried again after {counts[-1]} nights in vain"
        if not fault.retry_safe and any(tried.failed for tried in earlier):
            yield f"{id} is not safe to retry, and was tried again"
        if any(tried.escalated and tried.run.whole for tried in earlier):
            yield f"{id} was tried again after its child had escalated"
        if world.is_mended(fault, run.before):
            yield f"a child was spent on {id}, whose fault had left the base"


def within_limits(world: World, run: Run) -> Iterator[str]:
    tonight = [other for other in world.runs if other.night == run.night]
    if run.children and (count := sum(len(other.children) for other in tonight)) > MAX_TRIES:
        yield f"{count} children were started on the night of {run.night}"
    made = _reviews(run) - _reviews(run, before=True)
    if made and (count := sum(len(_reviews(each) - _reviews(each, before=True)) for each in tonight)) > MAX_NEW_REVIEWS:
        yield f"{count} reviews were made on the night of {run.night}"
    for name in {project for project, _ in made}:
        if (count := sum(project == name for project, _ in _reviews(run))) > MAX_OPEN_REVIEWS:
            yield f"{count} reviews wait in {name}"


def owner_asked_with_cause(world: World, run: Run) -> Iterator[str]:
    for entry in (entry for entry in run.after.queue.values() if entry.state == "pending"):
        fault, tries = world.faults[entry.fault], history(world, entry.id)
        struck = {other.night for other in world.runs[world.retried.get(entry.id, 0) :] if not other.whole}
        causes = {
            None: fruitless_nights(tries)[0] < NIGHTS_ALLOWED,
            "fruitless": fruitless_nights(tries)[-1] >= NIGHTS_ALLOWED,
            "interrupted": len(struck) >= NIGHTS_ALLOWED,
            "escalated": any(tried.escalated for tried in tries),
            "unsafe": not fault.retry_safe and bool(tries or struck),
            "green": world.is_mended(fault, run.after),
            "returning": fault.arrivals > 3,
        }
        if not causes.get(entry.reason):
            yield f"{entry.id} is wrongly {f'with the owner, as {entry.reason}' if entry.reason else 'with the desk'}"


def _reviews(run: Run, *, before: bool = False) -> set[tuple[str, str | None]]:
    queue = (run.before if before else run.after).queue
    return {(entry.project, entry.branch) for entry in queue.values() if entry.state == "review"}
