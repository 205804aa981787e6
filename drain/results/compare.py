"""Comparing two runs of one command, test by test. Tests are matched by their group, and counted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from drain.results.model import Case, Status, SuiteResult

_Key = tuple[str, str]  # a runner, and a group or a unit


class Regressions(NamedTuple):
    """What became of the tests that passed in the earlier run. Each list has one case for each group."""

    broken: list[Case]  # they now fail, or their unit does not build
    skipped: list[Case]
    gone: list[Case]  # they did not run, and no new test took their place
    replaced: list[Case]  # they did not run, and a new test passes in their place

    @property
    def not_passing(self) -> list[Case]:
        return [*self.broken, *self.skipped, *self.gone, *self.replaced]


def group_of(case: Case) -> _Key:
    return (case.runner, case.group)


def unit_of(case: Case) -> _Key:
    return (case.runner, case.unit)


def count_groups(result: SuiteResult, *statuses: Status) -> Counter[_Key]:
    """Count each group's tests that have one of these statuses. Build errors are no tests."""
    return Counter(group_of(case) for case in result.cases if case.status in statuses and not case.is_build_error)


def one_per_group(cases: Iterable[Case]) -> list[Case]:
    firsts: dict[_Key, Case] = {}
    for case in cases:
        firsts.setdefault(group_of(case), case)
    return list(firsts.values())


def find_regressions(before: SuiteResult, after: SuiteResult) -> Regressions:
    """Return the groups that have fewer passes than before, by what became of them."""
    missing = count_groups(before, "passed") - count_groups(after, "passed")
    more_failures = count_groups(after, "failed") - count_groups(before, "failed")
    more_skips = count_groups(after, "skipped") - count_groups(before, "skipped")
    unbuilt = _build_errors(after.cases)
    successors = _Successors(before, after)
    found = Regressions([], [], [], [])
    for case in one_per_group(case for case in before.cases if case.status == "passed"):
        group = group_of(case)
        if not missing[group]:
            continue
        if more_failures[group] or _is_behind(unbuilt, case):
            found.broken.append(case)
        elif more_skips[group]:
            found.skipped.append(case)
        elif successors.take(case, missing[group]):
            found.replaced.append(case)
        else:
            found.gone.append(case)
    return found


def new_passes(before: SuiteResult, after: SuiteResult) -> list[Case]:
    """Return the passing tests of the groups that are new, or that have grown."""
    grown = count_groups(after, "passed") - count_groups(before, "passed", "failed", "skipped")
    return [case for case in after.cases if case.status == "passed" and grown[group_of(case)]]


def new_failures(before: SuiteResult, after: SuiteResult) -> list[Case]:
    """Return the failures that the earlier run did not have, and would have shown if it had had them."""
    if not before.is_whole and not before.ended.ok:
        return []
    unbuilt = _build_errors(before.cases)
    more = Counter(map(group_of, after.failures)) - Counter(map(group_of, before.failures))
    return [case for case in after.failures if more[group_of(case)] and not _is_behind(unbuilt, case)]


def now_passing(failures: Sequence[Case], after: SuiteResult) -> tuple[list[Case], list[Case]]:
    """Look for earlier failures in a later run. Returns the tests that now pass for them, and those not seen to pass.

    A unit that did not build is mended once some of its tests pass, and none fails.
    """
    passed = [case for case in after.cases if case.status == "passed"]
    mended_groups = set(map(group_of, passed)) - set(map(group_of, after.failures))
    mended_groups &= {group_of(case) for case in failures if not case.is_build_error}
    rebuilt = [
        error
        for error in _build_errors(failures)
        if any(map(error.stands_for, passed)) and not any(map(error.stands_for, after.failures))
    ]
    unmended = [case for case in failures if group_of(case) not in mended_groups and not _is_behind(rebuilt, case)]
    return [case for case in passed if group_of(case) in mended_groups or _is_behind(rebuilt, case)], unmended


def not_seen_to_pass(failures: Sequence[Case], before: SuiteResult, after: SuiteResult) -> list[Case]:
    """Return the earlier run's failures that a later one does not show mended, or whose group lost a case."""
    unmended = set(now_passing(failures, after)[1])
    too_few = count_groups(before, "passed", "failed") - count_groups(after, "passed")
    return [case for case in failures if too_few[group_of(case)] or case in unmended]


def still_failing(failures: Sequence[Case], result: SuiteResult) -> list[Case]:
    """Return those of the earlier failures that this run has too."""
    failing = set(map(group_of, result.failures))
    return [case for case in failures if group_of(case) in failing]


def not_failing(failures: Sequence[Case], result: SuiteResult) -> list[Case]:
    """Return those of another run's failures that this run does not have."""
    failing = set(map(group_of, result.failures))
    return [case for case in failures if group_of(case) not in failing]


def unreached_skips(before: SuiteResult, after: SuiteResult) -> list[Case]:
    """Return the skipped tests of a later run of which the earlier one said nothing."""
    reached = set(map(group_of, before.cases))
    return [case for case in after.cases if case.status == "skipped" and group_of(case) not in reached]


def _build_errors(cases: Iterable[Case]) -> list[Case]:
    return list({unit_of(case): case for case in cases if case.is_build_error}.values())


def _is_behind(build_errors: Sequence[Case], case: Case) -> bool:
    return any(error.stands_for(case) for error in build_errors)


class _Successors:
    """The new passes of a later run, each of which can stand in for one test that is gone."""

    def __init__(self, before: SuiteResult, after: SuiteResult) -> None:
        self._spare = count_groups(after, "passed") - count_groups(before, "passed", "failed", "skipped")
        self._new = one_per_group(new_passes(before, after))
        self._units_left = set(map(unit_of, after.cases))

    def take(self, gone: Case, count: int) -> bool:
        """Use up `count` new passes for a test. They are in its unit or have its name, unless its unit is gone too."""
        name = gone.group.removeprefix(gone.unit)
        needed = count
        for case in self._new:
            is_near = unit_of(case) == unit_of(gone) or case.group.removeprefix(case.unit) == name
            if is_near or unit_of(gone) not in self._units_left:
                taken = min(needed, self._spare[group_of(case)])
                self._spare[group_of(case)] -= taken
                needed -= taken
            if not needed:
                return True
        return False
