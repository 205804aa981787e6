"""The `verify` contract: the tests that fail on the base are seen to pass on the work, with the base's harness."""

from drain.contract import luck
from drain.contract.commands import require_started, verify_of
from drain.contract.kinds import repeat
from drain.contract.luck import Repeater
from drain.contract.model import Baseline, Contract
from drain.contract.own_tests import named_failures, red_baseline, require_green_work, require_tests_ran
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.workspace.workspace import DeskWorkspace


def observe(workspace: DeskWorkspace, suites: Suites, contract: Contract, commit: str) -> Baseline:
    """Run the command a few times. If it is both red and green, measure how flaky it is."""
    command = verify_of(workspace.context, contract)
    first = suites.run(commit, "verify", command)
    require_started(contract, first)
    require_tests_ran(contract, first)
    if luck.is_green(first):
        red = Repeater(suites, command, (), narrow=False).greens_in_a_row(commit, seen=1).spoiler
        if red is None:
            return Baseline(commit, why_red=None, result=first)
        if contract.entry.check_only:
            return red_baseline(commit, red)
        return repeat.measure(suites, command, commit, red)
    if contract.entry.check_only:
        return red_baseline(commit, first)
    own_tests = named_failures(contract, first.failures) or first.failures
    repeater = Repeater(suites, command, own_tests, narrow=True)
    # A costly run is seen once now and once after the work. Cheaper ones show a flaky test before a child is paid.
    if luck.runs_wanted(first) == 2 and not first.failures:
        return red_baseline(commit, first)._replace(reds_seen=1)
    streak = repeater.reds_in_a_row(commit, seen=1, share=0.67)
    if streak.spoiler:
        return repeat.measure(suites, command, commit, first)
    return red_baseline(commit, first)._replace(
        own_tests=repeater.tests,
        can_narrow=repeater.narrow,
        reds_seen=streak.runs,
        others_may_fail=len(own_tests) < len(first.failures),
    )


def judge(trial: Trial, baseline: Baseline) -> None:
    if baseline.repeat_runs:
        repeat.judge(trial, baseline)
        return
    require_green_work(trial, baseline)
    command = verify_of(trial.workspace.context, trial.contract)
    repeater = Repeater(trial.suites, command, baseline.own_tests, narrow=baseline.can_narrow)
    if not repeater.reds_in_a_row(trial.start, seen=baseline.reds_seen, share=1).spoiler:
        return
    # The base has passed too, so the work's passes may have been luck. Judge it again, as a flaky test's mend.
    assert baseline.result
    repeat.judge(trial, repeat.measure(trial.suites, command, trial.start, baseline.result))
