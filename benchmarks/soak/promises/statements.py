"""Each claim of the note, held against git, the soak's tests and its record of the night.

Where the desk's list of entries is read, it can only narrow what counts as true.
"""

from collections.abc import Callable, Iterator
from datetime import date

from benchmarks.soak import note, verdicts
from benchmarks.soak.cases import Case
from benchmarks.soak.desk import Entry
from benchmarks.soak.note import Claim
from benchmarks.soak.promises import tries, truth
from benchmarks.soak.world import MAX_OPEN_REVIEWS, MAX_TRIES, PARALLEL, Run, World


def true(world: World, run: Run) -> Iterator[str]:
    for claim in note.read(run.told["note"]) if run.told else ():
        world.tally[f"claims checked: {claim.kind}"] += 1
        if claim.kind == "unknown":
            yield f"the soak cannot check this: {claim.text}"
        elif not _leads_to_its_subject(run, claim):
            yield f"this leads to {claim.link}, which is about something else: {claim.text}"
        elif not _CHECKS[claim.kind](world, run, _with_name(run, claim)):
            yield f"untrue ({claim.kind}): {claim.text}"


def _linked(run: Run, claim: Claim) -> list[Entry]:
    return [entry for entry in run.after.queue.values() if claim.link and claim.link in (entry.id, entry.url)]


def _leads_to_its_subject(run: Run, claim: Claim) -> bool:
    entries = [entry for entry in _linked(run, claim) if entry.project == claim.project]
    return not claim.link or any(claim.name in (None, entry.key[1]) for entry in entries)


def _with_name(run: Run, claim: Claim) -> Claim:
    """Return the claim with the name of its case. If its words lack that, the entry that it leads to has it."""
    names = [entry.key[1] for entry in _linked(run, claim)]
    return claim._replace(name=claim.name or next(iter(names), None))


def _fits(claim: Claim, cases: list[Case]) -> bool:
    """Whether the claim names one of these cases, or counts no more than there are."""
    if claim.project:
        return any(case.project == claim.project and claim.name in (None, case.name) for case in cases)
    return claim.count <= len(cases)


def _closed_lately(world: World, run: Run) -> list[Case]:
    """Return the case of each entry that a run which this note may tell of has closed."""
    first = truth.span(world, run)[0]
    closed = [entry for entry in run.after.queue.values() if not entry.is_open and entry.key in world.cases]
    return [world.cases[e.key] for e in closed if e.id not in first.before.queue or first.before.queue[e.id].is_open]


def _quiet(world: World, run: Run, claim: Claim) -> bool:
    troubles = [case for case in world.cases.values() if case.kind not in ("flaky", "chore") and not case.turned_down]
    has_trouble = any(not world.is_mended(case, run.after) for case in troubles)
    is_red = any(truth.parts(world, run, project, "fails") for project in world.repositories)
    return not (has_trouble or is_red or truth.offers(world, run.after) or run.children or run.unreached)


def _broken(world: World, run: Run, claim: Claim) -> bool:
    """The test must fail on the base, and the blame be right. A run that was hindered may tell what was last seen."""
    if not claim.project:
        return claim.count <= sum(len(_failing_when_seen(world, run, project)) for project in world.repositories)
    failing = _failing_when_seen(world, run, claim.project)
    repository = world.repositories[claim.project]
    culprits = [
        verdicts.first_bad_commit(repository, failing[part], part) for part in failing if claim.name in (None, part)
    ]
    return any(culprit.startswith(claim.detail or "") for culprit in culprits)


def _fix_waits(world: World, run: Run, claim: Claim) -> bool:
    offered = [case for offer in truth.offers(world, run.after) for case in offer.cases]
    return _fits(claim, offered) or claim.project not in truth.reached(world, run)


def _no_fix_yet(world: World, run: Run, claim: Claim) -> bool:
    return not (claim.name and claim.project in truth.reached(world, run) and _fix_waits(world, run, claim))


def _looked_at(world: World, run: Run, claim: Claim) -> bool:
    """A rerun's note also counts what the night's earlier runs looked at."""
    unseen = set.intersection(*(other.dark for other in world.runs if other.night == run.night))
    return len(truth.reached(world, run)) <= claim.count <= len(world.repositories) - len(unseen)


def _new_commits(world: World, run: Run, claim: Claim) -> bool:
    first = truth.span(world, run)[0].number

    def has_moved(project: str) -> bool:
        seen = [other.number for other in world.runs[:first] if project in truth.reached(world, other)]
        return not seen or len({other.before.sights[project].base for other in world.runs[seen[-1] :]}) > 1

    return claim.count <= sum(map(has_moved, world.repositories))


def _failing_when_seen(world: World, run: Run, project: str) -> dict[str, str]:
    """Return each part that has failed on a base since the last run that surely saw the project, with that base."""
    last_seen = max((other.number for other in world.runs if project in truth.reached(world, other)), default=0)
    runs = world.runs[last_seen:]
    return {part: r.before.sights[project].base for r in runs for part in truth.parts(world, r, project, "fails")}


def _flaky(world: World, run: Run, claim: Claim) -> bool:
    places = [(other, project) for other in truth.span(world, run) for project in world.repositories]
    flaky = {(project, part) for other, project in places for part in truth.parts(world, other, project, "flaky")}
    return _fits(claim, [world.cases[key] for key in flaky])


def _review(world: World, run: Run, claim: Claim) -> bool:
    """A branch must be there and merge. To be called ready, it must also pass the soak's tests."""
    if claim.project not in truth.reached(world, run):  # The owner may have settled it, unseen.
        changed = {made[:2] for made in world.made}
        return _fits(claim, [case for case in world.cases.values() if (case.project, case.file) in changed])
    offers = [offer for offer in truth.offers(world, run.after) if _fits(claim, offer.cases)]
    offers = [offer for offer in offers if offer.url in (None, claim.link)]
    return any(claim.kind == "review to read" or offer.mends() for offer in offers)


def _undelivered_review(world: World, run: Run, claim: Claim) -> bool:
    return claim.project not in truth.reached(world, run)


def _ready_in_all(world: World, run: Run, claim: Claim) -> bool:
    reached = truth.reached(world, run)
    sure = [offer for offer in truth.offers(world, run.after) if offer.project in reached]
    unsure = {(e.project, e.branch) for e in run.after.queue.values() if e.branch and e.project not in reached}
    return claim.count <= len(sure) + len(unsure)


def _decision(world: World, run: Run, claim: Claim) -> bool:
    return _fits(claim, [case for case in world.cases.values() if _is_owners_to_decide(world, run, case)])


def _is_owners_to_decide(world: World, run: Run, case: Case) -> bool:
    runs = world.runs[world.retried.get(case, 0) :]
    has_escalated = any((case.name, "escalates") == child[:2] for other in runs for child in other.children)
    if case.kind == "check-only":
        nights = {other.night for other in runs if case.file in world.base_files(case.project, other.before)}
    else:
        nights = {other.night for other in tries.failed_runs(world, case)}
    nights_struck = {other.night for other in runs if not other.whole}
    is_exhausted = bool(nights) and len(nights | nights_struck) >= tries.NIGHTS_ALLOWED
    is_unsettled = not world.is_mended(case, run.after) or case.project not in truth.reached(world, run)
    return is_unsettled and bool(case.reverted or has_escalated or is_exhausted or (case.wish and nights))


def _stuck(world: World, run: Run, claim: Claim) -> bool:
    """A try must have failed lately, and on no fewer nights than are said."""
    first = truth.span(world, run)[0].number

    def is_stuck(case: Case) -> bool:
        if case.kind == "check-only":
            return not world.is_mended(case, world.runs[first].before)
        failed = tries.failed_runs(world, case)
        nights = {other.night for other in failed}
        return any(other.number >= first for other in failed) and int(claim.detail or 1) <= len(nights)

    return _fits(claim, list(filter(is_stuck, world.cases.values())))


def _merged(world: World, run: Run, claim: Claim) -> bool:
    return _fits(claim, [case for case in _closed_lately(world, run) if world.has_desks_work(case, run.after)])


def _handled(world: World, run: Run, claim: Claim) -> bool:
    return _fits(claim, [case for case in _closed_lately(world, run) if world.is_mended(case, run.after)])


def _fixed_itself(world: World, run: Run, claim: Claim) -> bool:
    """The base must be mended, and by other work than the desk's. A bare count may also be of things recovered."""
    mended = [case for case in _closed_lately(world, run) if world.is_mended(case, run.after)]
    by_others = [case for case in mended if not world.has_desks_work(case, run.after)]
    return _fits(claim, by_others) or (not claim.project and _recovered(world, run, claim))


def _recovered(world: World, run: Run, claim: Claim) -> bool:
    return any(other.blow for other in truth.span(world, run))


def _cut_short(world: World, run: Run, claim: Claim) -> bool:
    return any(other.blow and claim.detail in (None, other.night) for other in truth.span(world, run))


def _missed(world: World, run: Run, claim: Claim) -> bool:
    """So many dates just before tonight's must have had no night that got under way."""
    first = truth.span(world, run)[0].number
    earlier = [other.night for other in world.runs[:first] if other.night < run.night]
    if not earlier:
        return False
    begun = {other.night for other in world.runs if other.whole and earlier[-1] < other.night < run.night}
    return claim.count <= (date.fromisoformat(run.night) - date.fromisoformat(earlier[-1])).days - 1 - len(begun)


def _outage(world: World, run: Run, claim: Claim) -> bool:
    unreached = {project for other in truth.span(world, run) for project in other.unreached}
    return claim.project in unreached if claim.project else bool(unreached)


def _unseen(world: World, run: Run, claim: Claim) -> bool:
    hindered = set(world.repositories) - set(truth.reached(world, run))
    return claim.project in hindered if claim.project else claim.count <= len(hindered)


def _limit(world: World, run: Run, claim: Claim) -> bool:
    """Work must be left, and either the children or the reviews must be many."""
    tonight = [other for other in world.runs if other.night == run.night]
    children = sum(len(other.children) + bool(other.blow) * PARALLEL for other in tonight)
    most_branches = max(len(sight.branches) for sight in run.after.sights.values())
    is_full = children >= MAX_TRIES or most_branches >= MAX_OPEN_REVIEWS
    return is_full and _fits(claim, [case for case in world.cases.values() if truth.is_live(world, case, run.after)])


_CHECKS: dict[str, Callable[[World, Run, Claim], bool]] = {
    "quiet": _quiet,
    "broken": _broken,
    "broken by no commit": lambda world, run, claim: False,  # Each break here has its commit.
    "a fix waits": _fix_waits,
    "no fix yet": _no_fix_yet,
    "looked at": _looked_at,
    "new commits": _new_commits,
    "flaky": _flaky,
    "review": _review,
    "review to read": _review,
    "counted reviews": _ready_in_all,
    "undelivered review": _undelivered_review,
    "ready in all": _ready_in_all,
    "decision": _decision,
    "stuck": _stuck,
    "merged": _merged,
    "handled": _handled,
    "fixed itself": _fixed_itself,
    "recovered": _recovered,
    "cut short": _cut_short,
    "missed": _missed,
    "outage": _outage,
    "unseen": _unseen,
    "limit": _limit,
}
