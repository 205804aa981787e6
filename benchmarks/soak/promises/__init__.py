"""What the desk promises. Each check looks at the latest run, and yields a sentence for each thing that is wrong."""

from collections.abc import Callable, Iterator

from benchmarks.soak.promises import leaks, omissions, queue, statements, tries, work
from benchmarks.soak.world import Run, World

PROMISES: dict[str, list[Callable[[World, Run], Iterator[str]]]] = {
    "only real work is offered": [work.new_work_is_real, work.only_covered_work_merges],
    "the owner's work is untouched": [work.checkouts_untouched, work.owners_commits_kept],
    "nothing is lost": [queue.kept, queue.filed, queue.closed_with_cause, queue.reviews_are_there, tries.landed],
    "nothing is doubled or redone": [queue.filed_once, queue.requests_are_wanted, tries.needed, tries.within_limits],
    "no secret gets out": [leaks.no_secret],
    "nothing is left behind": [leaks.no_process, leaks.no_litter],
    "all that the note says is true": [statements.true],
    "the note leaves nothing out": [
        omissions.delivered,
        omissions.broken_bases,
        omissions.reviews,
        omissions.decisions,
        omissions.outcomes,
        omissions.mishaps,
    ],
}


def broken(world: World, run: Run) -> Iterator[tuple[str, str]]:
    """Yield pairs of a promise and how this run broke it."""
    return ((promise, how) for promise, checks in PROMISES.items() for check in checks for how in check(world, run))
