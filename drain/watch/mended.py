"""Seeing that a flaky test was mended, or taken out, with no work of the desk's."""

from contextlib import suppress

from drain.contract import luck
from drain.watch.runs import Run, Runs
from drain.workspace.errors import Stopped
from drain.workspace.workspace import DeskWorkspace
from gate.model.events import FlakyTest, Watched
from gate.verbs.watching import is_watch_entry

_MOST_SECONDS = 60


def count_passes(workspace: DeskWorkspace, runs: Runs, state: Watched) -> None:
    """Carry on the streak of each flaky test whose entry waits, if the base has moved since it was found.

    `check` runs again while a streak is open, for about a minute. A streak goes on in the next watch.
    """
    head = workspace.base.commit
    counted = _with_waiting_entry(workspace, [each for each in state.flaky if each.commit != head])
    if not counted:
        return
    seconds = 0.0
    with suppress(Stopped):  # What the watch has seen of the base stands.
        for number, run in enumerate(runs.series(head), 1):
            counted = [each for each in counted if _extends_streak(each, run)]
            seconds += run.result.ended.seconds
            is_enough = seconds > _MOST_SECONDS or all(map(is_mended, counted))
            if is_enough and number >= len(runs.made(head)):
                return


def is_mended(flaky: FlakyTest) -> bool:
    """Whether the test has passed more often in a row than luck can explain."""
    return flaky.passes >= luck.patience(luck.repeat_runs_for(flaky.failures, flaky.runs))


def _extends_streak(flaky: FlakyTest, run: Run) -> bool:
    """Count one run, and return whether the test passed in it."""
    has_passed = flaky.test in run.passing if flaky.test else run.is_green
    has_failed = flaky.test in run.failing if flaky.test else not run.is_green
    flaky.gone = run.is_green and bool(run.passing) and not has_passed
    if has_passed:
        flaky.passes += 1
    elif has_failed:
        flaky.passes = 0
    return has_passed


def _with_waiting_entry(workspace: DeskWorkspace, flaky_tests: list[FlakyTest]) -> list[FlakyTest]:
    if not flaky_tests:
        return []
    with workspace.context.gate.batch() as batch:
        entries = batch.listing().entries.values()
        waiting = {entry.id for entry in entries if is_watch_entry(entry) and entry.state == "pending"}
    return [each for each in flaky_tests if each.entry in waiting]
