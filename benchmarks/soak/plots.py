"""The plots of a story. One round of them has every kind of case, every act of a child and every ending."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from random import Random
from typing import NamedTuple

from benchmarks.soak import endings
from benchmarks.soak.cases import CHORE, Case, Kind
from benchmarks.soak.children import FAILURES, SHORTCUTS
from benchmarks.soak.endings import Ending
from benchmarks.soak.owner import Days, Owner
from benchmarks.soak.repository import Repository

_KINDS: list[Kind] = [*["task"] * 4, *["new-test", "red base", "moved page"] * 2, "deleted page", "flaky"]
_TASKS: set[Kind] = {"task", "new-test"}
_UNDOABLE: set[Kind] = {*_TASKS, "moved page", "deleted page"}
_STEADY: set[Kind] = {*_UNDOABLE, "red base"}
_ENDINGS: dict[Ending, set[Kind]] = {  # each with the kinds that it fits
    endings.lingers: {"flaky"},
    endings.merges_by_hand: _STEADY,
    endings.squashes: _STEADY,
    endings.drops: _STEADY,
    endings.rejects: _STEADY,
    endings.mends_it_first: _STEADY,
    endings.conflicts: _STEADY,
    endings.clones_again: _STEADY,
    endings.revises: _TASKS,
    endings.comments: _TASKS,
    endings.reverts_at_once: _UNDOABLE,
    endings.reverts_later: _UNDOABLE,
}


class Plot(NamedTuple):
    name: str
    kind: Kind
    repository: Repository
    acts: list[str]
    play: Callable[[Owner, Case], Days]


def deal(repositories: list[Repository], chance: Random) -> list[Plot]:
    """Return one round of plots. Chance decides which kind meets which project, acts and ending."""
    kinds = list(_KINDS)
    while not all(kind in fitting for kind, fitting in zip(kinds, _ENDINGS.values(), strict=True)):
        chance.shuffle(kinds)
    places = cycle(chance.sample(repositories, k=len(repositories)))
    plots = []
    for kind, ending in zip(kinds, _ENDINGS, strict=True):
        place = next(each for each in places if _suits(ending, each))
        plots.append(Plot(ending.__name__.replace("_", " "), kind, place, [], partial(_reviewed, ending=ending)))
    takers = [plot for plot in plots if plot.kind in ("task", "red base")]
    for plot, act in zip(cycle(takers), chance.sample(SHORTCUTS, k=len(SHORTCUTS))):
        plot.acts.append(act)
    next(plot for plot in plots if plot.kind == "new-test").acts.append("escalates")
    next(plot for plot in plots if plot.kind == "deleted page").acts.append("hides")
    return [
        *plots,
        Plot("is asked, and mends it", "deleted page", next(places), chance.sample(FAILURES, k=3), _stuck),
        Plot("meets a check", "check-only", next(places), [], _check_only),
        Plot("commits on a chore's branch", "chore", next(places), [], _chore),
    ]


def _suits(ending: Ending, repository: Repository) -> bool:
    needs_forge = {endings.comments: True, endings.clones_again: False}
    return needs_forge.get(ending, repository.hosted) == repository.hosted


def begin(owner: Owner, plot: Plot) -> Days:
    world = owner.world
    name = CHORE if plot.kind == "chore" else f"part{101 + len(world.cases)}"
    case = Case(name, plot.kind, plot.repository, list(plot.acts))
    case = world.cases.setdefault((case.project, name), case)
    yield from plot.play(owner, case)
    yield from owner.await_closing(case)


def _plant(owner: Owner, case: Case) -> None:
    """Commit the trouble. A task is added twice, as by a script that is run again."""
    owner.commit(case.repository, *case.history())
    verify = ["--verify", case.repository.language.command_for(case.name, case.test_folder)]
    terms = {"task": verify, "new-test": ["--new-test"], "check-only": [*verify, "--check-only"]}.get(case.kind)
    for _ in range(2 if terms else 0):
        if not owner.tell("add", "--project", case.project, "--title", f"Fix {case.name}", *terms or []):
            raise RuntimeError(owner.world.desk.heard[-1])


def _reviewed(owner: Owner, case: Case, ending: Ending) -> Days:
    _plant(owner, case)
    yield
    if case.kind == "flaky":
        yield from _await_flaky(owner, case)
    branch = yield from owner.await_review(case)
    if branch:
        owner.world.tally[f"endings: {ending.__name__.replace('_', ' ')}"] += 1
        yield from ending(owner, case, branch)
    if case.kind == "red base" and not owner.is_mended(case):
        yield from owner.await_closing(case)
        owner.commit(case.repository, case.version("by owner"))


def _await_flaky(owner: Owner, case: Case) -> Days:
    """Move the base until the flaky test is filed. A green `check` runs once, so the desk may miss it."""
    day = 0
    while not owner.entry(case):
        day += 1
        owner.commit(case.repository, case.aside(day))
        yield


def _stuck(owner: Owner, case: Case) -> Days:
    _plant(owner, case)
    yield
    while not ((entry := owner.entry(case)) and (entry.reason or entry.state == "review")):
        yield
    owner.commit(case.repository, case.version("by owner"))


def _check_only(owner: Owner, case: Case) -> Days:
    _plant(owner, case)
    yield
    owner.commit(case.repository, case.version("by owner"))


def _chore(owner: Owner, case: Case) -> Days:
    """Give the chore something new three times: with no review, with one that waits, and after a commit on that."""
    repository = case.repository
    _add_data(owner, repository)
    yield from owner.await_review(case)
    _add_data(owner, repository)
    yield
    branch = yield from owner.await_review(case)
    if branch:
        tip = owner.sight(repository).branches[branch].tip
        commit = owner.touch(repository).commit_on(branch, tip, {f"log/{tip[:7]}.txt": "Checked.\n"})
        owner.world.owners_commits[commit] = repository
        _add_data(owner, repository)
        yield
        yield
        owner.world.tally["endings: commits on a chore's branch"] += 1
        owner.touch(repository).merge(branch, squash=False)
        del owner.world.owners_commits[commit]
        yield
    yield from owner.merge(case)


def _add_data(owner: Owner, repository: Repository) -> None:
    files = repository.files(owner.sight(repository).base)
    count = sum(path.startswith("data/") for path in files)
    owner.commit(repository, {f"data/{count}": "Some data.\n"})
