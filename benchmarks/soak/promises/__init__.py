"""What the desk promises. Each check looks at the latest run, and yields a sentence for each thing that is wrong."""

from collections.abc import Callable, Iterator

from benchmarks.soak.promises import leaks, notes, queue, tries
from benchmarks.soak.world import Run, World

PROMISES: dict[str, list[Callable[[World, Run], Iterator[str]]]] = {
    "nothing is lost": [queue.kept, queue.filed, queue.closed_with_cause, queue.landed, queue.checkouts_untouched],
    "only real work is reviewed": [queue.reviews_are_real, queue.requests_are_wanted],
    "nothing is filed twice": [queue.filed_once],
    "tries keep to the rules": [tries.within_allowance, tries.within_limits, tries.owner_asked_with_cause],
    "nothing leaks": [leaks.no_process, leaks.no_litter],
    "every night has a truthful note": [
        notes.delivered,
        notes.owns_up,
        notes.missed,
        notes.shape,
        notes.needs_you,
        notes.outages,
        notes.stuck,
        notes.finished,
    ],
}


def broken(world: World, run: Run) -> Iterator[tuple[str, str]]:
    """Pairs of a promise and how this run broke it."""
    return ((promise, how) for promise, checks in PROMISES.items() for check in checks for how in check(world, run))
