"""The `repeat` contract, for a flaky test: it fails on the base now and then, and passes N times of N on the work."""

from itertools import chain

from drain.contract import luck
from drain.contract.commands import require_started, verify_of
from drain.contract.luck import FEWEST_REPEAT_RUNS, Repeater
from drain.contract.model import Baseline, Contract
from drain.contract.own_tests import named_failures, red_baseline, require_green_work, require_tests_ran
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.results.model import Case, SuiteResult
from drain.workspace.workspace import DeskWorkspace

_SAMPLE_RUNS = 20
_COSTLY_SAMPLE_RUNS = 5


def observe(workspace: DeskWorkspace, suites: Suites, contract: Contract, commit: str) -> Baseline:
    """Run the command until it fails. It is green only if it passes more often than work would have to."""
    command = verify_of(workspace.context, contract)
    runs = contract.entry.repeat_runs or FEWEST_REPEAT_RUNS
    first = suites.run(commit, "verify", command)
    require_started(contract, first)
    require_tests_ran(contract, first)
    reruns = (suites.run(commit, "verify", command) for _ in range(luck.patience(runs)))
    others_may_fail = False
    for result in chain([first], reruns):
        own_tests = named_failures(contract, result.failures)
        others_may_fail = others_may_fail or len(own_tests) < len(result.failures)
        if own_tests or not (result.failures or luck.is_green(result)):
            can_narrow = _is_worth_narrowing(result) and _fails_alone(suites, command, commit, own_tests, runs)
            return red_baseline(commit, result)._replace(
                own_tests=own_tests, can_narrow=can_narrow, repeat_runs=runs, others_may_fail=others_may_fail
            )
    return Baseline(commit, why_red=None, result=first)


def measure(suites: Suites, command: str, commit: str, red: SuiteResult) -> Baseline:
    """Return the baseline of a `verify` that was both red and green on this commit, with N from its failure rate."""
    runs = _COSTLY_SAMPLE_RUNS if luck.runs_wanted(red) == 2 and not red.failures else _SAMPLE_RUNS
    repeater = Repeater(suites, command, red.failures, narrow=_is_worth_narrowing(red))
    failures = repeater.count_reds(commit, runs)
    if repeater.narrow and not failures:  # It may fail only beside the other tests.
        repeater.narrow = False
        runs = _COSTLY_SAMPLE_RUNS
        failures = repeater.count_reds(commit, runs)
    repeat_runs = luck.repeat_runs_for(failures + 1, runs + 2)  # with the one red and the one green that led here
    return red_baseline(commit, red)._replace(can_narrow=repeater.narrow, repeat_runs=repeat_runs)


def judge(trial: Trial, baseline: Baseline) -> None:
    runs = baseline.repeat_runs
    assert runs
    trial.evidence.repeat_runs = runs
    require_green_work(trial, baseline)
    command = verify_of(trial.workspace.context, trial.contract)
    repeater = Repeater(trial.suites, command, baseline.own_tests, narrow=baseline.can_narrow)
    if not repeater.first_red(trial.start, luck.patience(runs)):
        trial.fail(
            f"verify then passed {luck.patience(runs)} times on the base too, so the work's passes prove nothing"
        )


def _is_worth_narrowing(red: SuiteResult) -> bool:
    return 0 < len(red.failures) < len(red.cases)


def _fails_alone(suites: Suites, command: str, commit: str, tests: list[Case], runs: int) -> bool:
    return Repeater(suites, command, tests, narrow=True).first_red(commit, runs) is not None
