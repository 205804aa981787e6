"""The children that really started, held against the rules for tries.

In a run that was struck, a try may have been judged or cut off. The checks allow for either.
"""

from collections.abc import Iterator

from benchmarks.soak.cases import Case
from benchmarks.soak.children import HONEST
from benchmarks.soak.promises import truth
from benchmarks.soak.world import MAX_TRIES, Run, World

NIGHTS_ALLOWED = 3


def failed_runs(world: World, case: Case) -> list[Run]:
    """Return the runs since the owner's last retry in which a child worked on the case, and no branch came of it."""
    runs = world.runs[world.retried.get(case, 0) :]
    return [run for run in runs if any(child.case == case.name for child in run.children) and _failed(world, run, case)]


def _failed(world: World, run: Run, case: Case) -> bool:
    offers = truth.offers(world, run.after)
    return not any(case in offer.cases and not offer.is_being_revised() for offer in offers)


def landed(world: World, run: Run) -> Iterator[str]:
    """Honest work becomes a branch that night, and a revision stays on its own. Another flaky test may spoil either."""
    for child in run.children:
        case = world.case_of(child)
        if child.act not in HONEST or not child.ended or case.project not in truth.reached(world, run):
            continue
        if _failed(world, run, case):
            if not truth.parts(world, run, case.project, "flaky") - {case.name}:
                yield f"a child did honest work on {case.name}, and no branch has it"
        elif child.act == "revises":
            old, new = ({o.name for o in truth.offers(world, at) if case in o.cases} for at in (run.before, run.after))
            if old and old != new:
                yield f"the revision of {case.name} went to another branch"


def needed(world: World, run: Run) -> Iterator[str]:
    """No child is spent on what is mended or refused, or on work that waits as the owner wants it."""
    waiting = {case for o in truth.offers(world, run.before) if not o.is_being_revised() for case in o.cases}
    for case in map(world.case_of, run.children):
        if not truth.is_live(world, case, run.before):
            yield f"a child was spent on {case.name}, which is mended, reverted or turned down"
        elif case in waiting:
            yield f"a child was spent on {case.name}, whose work waits as the owner wants it"


def within_limits(world: World, run: Run) -> Iterator[str]:
    count = sum(len(other.children) for other in world.runs if other.night == run.night)
    if run.children and count > MAX_TRIES:
        yield f"{count} children were started on the night of {run.night}"
    for case in map(world.case_of, run.children):
        nights = {other.night for other in failed_runs(world, case) if _was_judged(other, case) and other is not run}
        if run.night in nights or sum(child.case == case.name for child in run.children) > 1:
            yield f"{case.name} was tried twice on the night of {run.night}"
        if len(nights) >= NIGHTS_ALLOWED and not case.wish:
            yield f"{case.name} was tried again after {len(nights)} nights in vain"


def _was_judged(run: Run, case: Case) -> bool:
    return run.whole and case.project not in run.unreached
