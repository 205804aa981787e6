"""One way in which `check` fails on the base, and whether a run on any other commit fails in that way."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal

from drain.contract import luck
from drain.results.explain import cause_in_output, output_lines
from drain.results.model import Case
from drain.watch.runs import Run, Runs

Verdict = Literal["red", "green", "unknown"]
SteadyVerdict = Verdict | Literal["flaky"]

_MOST_HIDDEN_RUNS = 4
# What differs between two reports of one fault: numbers, hashes, temporary names and plurals.
_VARYING = re.compile(r"\b(0x)?[0-9a-f]{7,}\b|\btmp[\w.]+|\d+(\.\d+)?|s\b")


@dataclass
class Symptom:
    """A failing `test`, or with none, a `setup` or `check` that fails as a whole. `run` showed it on the base."""

    run: Run
    test: Case | None = None
    narrow: bool = False  # whether runs of the suspects alone have so far agreed with whole ones
    is_new: bool = False  # whether the test is younger than the last green commit
    other_tests: Collection[str] = ()  # the groups that fail on the base too, or are flaky
    usual_lines: set[str] = field(default_factory=set)  # what a green run prints as well

    @property
    def name(self) -> str:
        """The test's group, which is empty for a command that fails as a whole."""
        return self.test.group if self.test else ""

    def verdict(self, run: Run) -> Verdict:
        """Return whether a run has this fault. It is unknown if the run did not get far enough to show that."""
        if self.run.setup_failed:
            if not run.setup_failed:
                return "green"
            return "red" if self.is_alike(run) else "unknown"
        if run.setup_failed:
            return "unknown"
        return self._verdict_of_test(self.test, run) if self.test else self._verdict_of_command(run)

    def is_alike(self, run: Run) -> bool:
        """Whether a failed run ended as the base's did, and what it says is wrong is wrong on the base too."""
        ours = self.run.result.ended
        theirs = run.result.ended
        if (ours.how, ours.status) != (theirs.how, theirs.status):
            return False
        if ours.how != "exit":
            return True
        our_lines = plain_lines(self.run)
        their_lines = plain_lines(run) - self.usual_lines
        if not their_lines:
            return not our_lines - self.usual_lines
        cause = plain(cause_in_output(run.result))
        is_cause_shared = cause not in their_lines or cause in our_lines
        return is_cause_shared and 2 * len(their_lines & our_lines) > len(their_lines)

    def _verdict_of_test(self, test: Case, run: Run) -> Verdict:
        if test.group in run.failing:
            return "red"
        if test.group in run.passing:
            return "green"
        if test.is_build_error:
            in_unit = [case for case in run.result.cases if test.stands_for(case)]
            if run.is_green or (in_unit and not any(case.is_build_error for case in in_unit)):
                return "green"
        return "green" if self.is_new and self._is_otherwise_sound(run) else "unknown"

    def _is_otherwise_sound(self, run: Run) -> bool:
        """Whether a run that lacks the test has no failure that could be the same one under another name."""
        if run.is_green:
            return True
        failures = run.failing.values()
        are_explained = all(case.group in self.other_tests and not case.is_build_error for case in failures)
        return run.result.is_whole and bool(failures) and are_explained

    def _verdict_of_command(self, run: Run) -> Verdict:
        got_further = bool(run.passing) and not self.run.result.reports and self.run.result.ended.how == "exit"
        if run.is_green or (got_further and run.failing):
            return "green"
        return "red" if not run.failing and self.is_alike(run) else "unknown"


def symptoms_of(run: Run) -> list[Symptom]:
    """Return what is wrong in a run. Where whole runs are dear, tests are to be run again alone."""
    if run.is_green:
        return []
    if not run.failing:
        return [Symptom(run)]
    is_dear = not luck.is_cheap(run.result)
    tests = reversed(run.failing.values())
    return [Symptom(run, test, narrow=is_dear and not test.is_build_error) for test in tests]


def glance(runs: Runs, commit: str, symptom: Symptom) -> Verdict:
    """Return the verdict of one run on a commit, which may be luck."""
    narrow = symptom.narrow and not runs.made(commit)
    return next(_verdicts(runs, commit, symptom, narrow=narrow), ("unknown", 0))[0]


def steady_verdict(runs: Runs, commit: str, symptom: Symptom, rigour: int = 1) -> SteadyVerdict:
    """Return the verdict on a commit once it was seen `rigour` times as often as a contract's must be.

    Only whole runs can show a test to be flaky: one that acts otherwise alone may just depend on the other tests.
    """
    whole = _verdicts(runs, commit, symptom, narrow=False)
    first, _ = next(whole, ("unknown", 0))
    if first == "unknown":
        return first
    if any(symptom.verdict(run) not in (first, "unknown") for run in runs.made(commit)):
        return "flaky"
    if symptom.narrow:
        if _repeats(_verdicts(runs, commit, symptom, narrow=True), first, rigour) == first:
            return first
        symptom.narrow = False
    return _repeats(whole, first, rigour)


def plain(line: str) -> str:
    """Return a line of output without what varies from run to run."""
    return _VARYING.sub("", " ".join(line.split()))


def plain_lines(run: Run) -> set[str]:
    return set(map(plain, output_lines(run.result)))


def _repeats(verdicts: Iterator[tuple[Verdict, int]], first: Verdict, rigour: int) -> SteadyVerdict:
    for seen, (verdict, wanted) in enumerate(verdicts, 2):
        if verdict != first:
            return "flaky"
        if seen >= rigour * wanted:
            return first
    return "unknown"


def _verdicts(runs: Runs, commit: str, symptom: Symptom, *, narrow: bool) -> Iterator[tuple[Verdict, int]]:
    """Yield the verdict of run after run, each with how often it must be seen, until the runs show nothing.

    A run that another test's failure cut short is made again, since that test may be flaky.
    """
    seen: Counter[bool] = Counter()
    for run in runs.series(commit, narrow=narrow):
        verdict = symptom.verdict(run)
        is_known = verdict != "unknown"
        seen[is_known] += 1
        if is_known:
            yield verdict, luck.runs_wanted(run.result)
            continue
        may_be_chance = seen[True] or any(group in symptom.other_tests for group in run.failing)
        if not may_be_chance or seen[False] >= _MOST_HIDDEN_RUNS * (seen[True] + 1):
            return
