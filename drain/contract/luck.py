"""Telling a verdict from luck: red and green each count only when they are seen again and again."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from drain.contract.suites import Suites
from drain.results import compare
from drain.results.model import Case, SuiteResult

FEWEST_REPEAT_RUNS = 20
_MOST_REPEAT_RUNS = 400
_CHEAP_S = 2
_COSTLY_S = 60


def runs_wanted(result: SuiteResult) -> int:
    """Return how often a verdict must be seen, going by how long this run took."""
    if result.ended.seconds > _COSTLY_S:
        return 2
    return 5 if is_cheap(result) else 3


def is_cheap(result: SuiteResult) -> bool:
    return result.ended.seconds < _CHEAP_S


def repeat_runs_for(failures: int, runs: int) -> int:
    """Return how many passes in a row show that a test which failed so often is mended. Luck gives that once in 50."""
    return min(max(math.ceil(4 * runs / failures), FEWEST_REPEAT_RUNS), _MOST_REPEAT_RUNS)


def patience(runs: int) -> int:
    """Return how many runs the base gets to fail. A test that N is meant for passes so many once in 3,000 times."""
    return 2 * max(runs, FEWEST_REPEAT_RUNS)


def is_green(result: SuiteResult) -> bool:
    """Whether a whole run exited 0, with results that can be believed and that hold a pass and no failure."""
    return result.ended.ok and not (result.failures or result.problem or result.ran_no_test)


class Streak(NamedTuple):
    """Some runs in a row with one verdict. `spoiler` is the run that had the other one, if there was any."""

    runs: int
    spoiler: SuiteResult | None
    last: SuiteResult | None


class Repeater:
    """Runs `verify` again on a commit, and looks only at `tests`. With none, it goes by the whole run.

    It runs those tests alone where the runner allows. A test may depend on the others, so the first surprise from
    such a run only turns that off, and the count starts again with whole runs.
    """

    def __init__(self, suites: Suites, command: str, tests: Sequence[Case], *, narrow: bool) -> None:
        self.tests = list(tests)
        self.narrow = narrow and bool(tests)
        self.failure_alone: SuiteResult | None = None  # the run of the tests alone that was not green
        self._suites = suites
        self._command = command

    def run(self, commit: str) -> SuiteResult:
        return self._suites.run(commit, "verify", self._command, self.tests if self.narrow else None)

    def is_red(self, result: SuiteResult) -> bool:
        """Whether one of the tests is seen to fail."""
        return bool(compare.still_failing(self.tests, result)) if self.tests else not is_green(result)

    def is_green(self, result: SuiteResult) -> bool:
        """Whether each of the tests is seen to pass."""
        if not self.tests:
            return is_green(result)
        _, not_passing = compare.now_passing(self.tests, result)
        return not not_passing and not result.problem and result.ended.how == "exit"

    def greens_in_a_row(self, commit: str, *, seen: int = 0, wanted: int | None = None) -> Streak:
        """Run until green has been seen `wanted` times, or by default as often as the runs' cost allows."""
        last = None
        while last is None or seen < (wanted or runs_wanted(last)):
            last = self.run(commit)
            if self.is_green(last):
                seen += 1
            elif self.narrow and not wanted:
                self.failure_alone = last
                self.narrow = False
                seen = 0
            else:
                return Streak(seen, last, last)
        return Streak(seen, None, last)

    def fails_alone_as(self, red: SuiteResult) -> list[Case]:
        """Return the tests that failed alone just as in `red`, so that only another test's doing makes them pass."""
        earlier = {(case.id, case.message) for case in red.failures if case.message}
        failures = self.failure_alone.failures if self.failure_alone else []
        return [case for case in failures if (case.id, case.message) in earlier]

    def reds_in_a_row(self, commit: str, *, seen: int, share: float) -> Streak:
        """Run at least once, and until red has been seen this `share` of the times that are wanted in all.

        Tests that do not fail every time are taken out of `tests`.
        """
        last = None
        while last is None or seen < math.floor(share * runs_wanted(last)):
            last = self.run(commit)
            if self.is_red(last):
                self.tests = compare.still_failing(self.tests, last)
                seen += 1
            elif self.narrow:
                self.narrow = False
                seen = 0
            else:
                return Streak(seen, last, last)
        return Streak(seen, None, last)

    def first_red(self, commit: str, most_runs: int) -> SuiteResult | None:
        """Run until it is red, and return that run."""
        for _ in range(most_runs):
            result = self.run(commit)
            if self.is_red(result):
                return result
        return None

    def count_reds(self, commit: str, runs: int) -> int:
        return sum(1 for _ in range(runs) if self.is_red(self.run(commit)))
