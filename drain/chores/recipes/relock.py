"""The recipe `relock`: refresh each lock within the declared ranges."""

from collections.abc import Callable
from datetime import timedelta

from drain.chores.recipes.change import LockChange
from drain.chores.recipes.formatters import formatter_packages
from drain.chores.recipes.interface import ChoreResult, ChoreSite
from drain.chores.recipes.refresh import Refreshed, Refresher, Search
from drain.locks.lockers import bots_by_lock, lock_paths, missing_manager
from drain.locks.lockers.base import UNDATED, Locker
from drain.workspace.errors import StepFailed
from fleet import clock
from gate.model.wording import name_first
from lenses.view import CommitView

EVERY = "7d"
MIN_AGE = "7d"
_FAULTS_NAMED = 3


def fits(view: CommitView) -> bool:
    """A Go module without go.sum has no dependencies."""
    return any(path != "go.mod" or view.has("go.sum") for path in lock_paths(view))


def covering_bot(view: CommitView) -> str | None:
    bots = list(bots_by_lock(view).values())
    return bots[0] if bots and all(bots) else None


def missing_program(view: CommitView, is_installed: Callable[[str], bool]) -> str | None:
    return missing_manager(view, is_installed)


def run(site: ChoreSite) -> ChoreResult:
    change = LockChange(site)
    change.for_each_lock(_relock)
    return change.result(f"Refresh {change.names}")


def _relock(change: LockChange, locker: Locker) -> None:
    if not locker.old_versions:
        return
    age_s = clock.seconds(change.site.chore.min_age or MIN_AGE)
    cutoff = clock.now() - timedelta(seconds=age_s) if age_s else None
    change.find_exports(locker)
    refresher = Refresher(locker, cutoff, change.reset)
    # A formatter's new release may want other code, and turn a CI red that `check` knows nothing of.
    formatters = formatter_packages(locker.view).intersection(locker.old_versions)
    refreshed = refresher.refresh(sorted(locker.old_versions.keys() - formatters))
    held = refresher.major_notes | refreshed.held | dict.fromkeys(formatters, "a formatter keeps its version")
    tree = change.candidate(locker) if refreshed.moves else None
    if not tree:
        if UNDATED in held.values():
            change.notices.append(
                f"{locker.path} was not refreshed: its registry gives no dates, which `min_age` needs"
            )
        return
    reason = change.why_bad(locker, tree)
    faults: dict[str, str] = {}
    if reason:
        refreshed, faults = _without_culprits(change, locker, refresher, refreshed, reason)
    if len(faults) > 1:
        change.notices.append(f"{name_first(list(faults), _FAULTS_NAMED)} are at fault, and were left out")
    else:
        change.notices += faults.values()
    if not any(move.old and move.new for move in refreshed.moves):
        return
    change.lines += faults.values()
    change.accept(locker, refreshed.moves)
    change.lines += [f"Held back: {name}: {why}" for name, why in sorted(held.items()) if name in locker.direct]


def _without_culprits(
    change: LockChange, locker: Locker, refresher: Refresher, whole: Refreshed, reason: str
) -> tuple[Refreshed, dict[str, str]]:
    """Refresh what can be without harm. Return that, and a line for each package at fault, by its name."""
    verdicts: dict[str | None, str | None] = {None: None}

    def why_bad(names: list[str]) -> str | None:
        if not refresher.refresh(names).moves:
            return None
        tree = change.candidate(locker)
        if tree and tree not in verdicts:
            verdicts[tree] = change.why_bad(locker, tree)
        return verdicts[tree]

    moves = {move.name: move for move in whole.moves if move.old and move.new}
    # Indirect packages come first, so that none is blamed on a direct one that merely brings it along.
    names = sorted(moves, key=lambda name: name in locker.direct)
    confirmed = why_bad(names) if names else reason
    if not confirmed:
        return refresher.refresh(names), {}
    search = Search(why_bad)
    rest = search.without_culprits(names, confirmed) if names else None
    if rest is None or len(search.culprits) == len(names) > 1:
        raise StepFailed(f"no refresh of {locker.path} passes: {confirmed}")
    faults = {name: f"{moves[name]} is at fault, and was left out: {why}" for name, why in search.culprits.items()}
    return refresher.refresh(rest), faults
