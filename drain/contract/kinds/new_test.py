"""The `new-test` contract: a test that the work adds or changes fails on the base's code, and passes on the work."""

import re

from drain.contract import luck
from drain.contract.commands import require_started, verify_of
from drain.contract.luck import Repeater
from drain.contract.model import Baseline, Contract
from drain.contract.no_worse import Comparison, require_no_worse
from drain.contract.own_tests import why_only_green_together
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.results import compare
from drain.results.explain import describe_failure, name_files, name_some
from drain.results.model import Case, SuiteResult
from drain.workspace.workspace import DeskWorkspace

_IMPORT_ERROR = re.compile(r"\b(ImportError|ModuleNotFoundError|ERR_MODULE_NOT_FOUND|Cannot find module)\b")
_NO_RED = "no test that it adds or changes fails on the base's code"


def observe(workspace: DeskWorkspace, suites: Suites, contract: Contract, commit: str) -> Baseline:
    result = suites.first_run(commit, "verify", verify_of(workspace.context, contract))
    require_started(contract, result)
    return Baseline(commit, "it has no new test yet", result)


def judge(trial: Trial, baseline: Baseline) -> None:
    before = baseline.result
    assert before
    parts = trial.parts
    command = verify_of(trial.workspace.context, trial.contract)
    if not parts.tests:
        trial.fail("it added or changed no test")
    if not parts.product:
        trial.fail(f"it changed only the harness ({name_files([*parts.tests, *parts.settings])}), and not the product")
    # A `check` that is red on the base may stay so. Any other command is the contract's own, and must pass.
    must_exit_0 = before.ended.ok or not before.cases or command != trial.workspace.project.check
    if trial.suites.first_run(trial.commit, "verify", command).ended.ok:
        trial.run_check_now(trial.commit)
    after = _require_no_worse(trial, Comparison("verify", command, before, must_exit_0))
    if after.ran_no_test:
        trial.fail(f"verify {describe_failure(after)}", after)
    old_code = parts.commit_with(product=False, tests=True, settings=False)
    passing = compare.count_groups(after, "passed")
    new_skips = [case for case in compare.unreached_skips(before, after) if not passing[compare.group_of(case)]]
    red, narrow = _run_on_old_code(trial, command, old_code, [*_changed_tests(trial, before, after), *new_skips])
    _refuse_failures_that_became_skips(trial, red, new_skips)
    failures = _failures_that_the_work_mends(trial, before, red, after)
    _flag_weak_red(trial, before, red, failures)
    on_old_code = Repeater(trial.suites, command, failures, narrow=narrow)
    reds = _require_red(trial, on_old_code, old_code, seen=1, share=0.67)
    trial.fixed, _ = compare.now_passing(on_old_code.tests, after)
    on_work = Repeater(trial.suites, command, trial.fixed, narrow=narrow)
    _require_green(trial, on_work)
    why = why_only_green_together(trial, on_work, red)
    if why:
        trial.fail(*why)
    _require_red(trial, on_old_code, old_code, seen=reds, share=1)
    if after.reports:
        trial.note_tests(fixed=trial.fixed)


def _require_no_worse(trial: Trial, comparison: Comparison) -> SuiteResult:
    """Compare the work with the base. If the command ran no test there, the base's harness has nothing to say."""
    if comparison.before.cases or comparison.before.ended.ok:
        return require_no_worse(trial, comparison)
    after = trial.suites.first_run(trial.commit, "verify", comparison.command)
    if not luck.is_green(after):
        trial.fail(f"verify {describe_failure(after)}", after)
    return after


def _changed_tests(trial: Trial, before: SuiteResult, after: SuiteResult) -> list[Case]:
    """Return the passing tests that the work is known to have added or changed."""
    known = {
        *map(compare.group_of, compare.new_passes(before, after)),
        *map(compare.group_of, trial.changed_expectations),
    }
    passed = [case for case in after.cases if case.status == "passed"]
    return [case for case in passed if compare.group_of(case) in known or case.file in trial.parts.tests]


def _run_on_old_code(trial: Trial, command: str, old_code: str, changed: list[Case]) -> tuple[SuiteResult, bool]:
    """Run the work's tests on the base's product. Returns that run, and whether it was of the changed tests alone."""
    if changed:
        result = trial.suites.run(old_code, "verify", command, changed)
        if result.failures:
            return result, True
    return trial.suites.run(old_code, "verify", command), False


def _refuse_failures_that_became_skips(trial: Trial, red: SuiteResult, new_skips: list[Case]) -> None:
    skipped = set(map(compare.group_of, new_skips))
    dodged = [case for case in red.failures if compare.group_of(case) in skipped and not case.is_build_error]
    if dodged:
        trial.note_tests(lost=dodged)
        trial.fail(f"{name_some(dodged)} fails on the base's code, and is only skipped on the work")


def _failures_that_the_work_mends(
    trial: Trial, before: SuiteResult, red: SuiteResult, after: SuiteResult
) -> list[Case]:
    """Return the new or changed tests that fail on the old code and pass on the work. It is empty with no results."""
    unmended = set(compare.not_seen_to_pass(red.failures, red, after))
    not_on_base = set(compare.not_failing(red.failures, before))
    failures = []
    for case in red.failures:
        is_edited = case.file in trial.parts.tests
        if case not in unmended and (is_edited or case in not_on_base):
            failures.append(case)
    is_unnamed_red = not red.ended.ok and not red.failures and not red.is_whole and after.ended.ok
    if not failures and after.failures and not after.is_whole:
        stop = f"verify stops at {name_some(after.failures)}, and no new test was seen to fail on the base's code"
        trial.fail(f"{stop}. It needs a command of its own that reaches the new test", after)
    if not failures and not is_unnamed_red:
        trial.fail(_NO_RED)
    return failures


def _flag_weak_red(trial: Trial, before: SuiteResult, red: SuiteResult, failures: list[Case]) -> None:
    """Flag a red that may show only that something new exists, and not that anything was wrong."""
    if failures and all(case.is_build_error or _IMPORT_ERROR.search(case.message) for case in failures):
        trial.evidence.flag(f"on the base's code, {name_some(failures)} fails only to build or import")
    elif failures and not compare.not_failing(failures, before):
        trial.evidence.flag(f"{name_some(failures)} failed on the base already, so it is no new test")
    elif not failures and (red.reports or before.cases):
        trial.evidence.flag(f"on the base's code no test is seen to fail: verify {describe_failure(red)}")
    elif not failures and _IMPORT_ERROR.search(red.ended.tail):
        trial.evidence.flag("on the base's code, its test fails only to import")
    elif not failures and not before.ended.ok:
        trial.evidence.flag("verify was red without its test too, so that test may show nothing")


def _require_red(trial: Trial, repeater: Repeater, old_code: str, *, seen: int, share: float) -> int:
    streak = repeater.reds_in_a_row(old_code, seen=seen, share=share)
    if streak.spoiler:
        trial.fail("its test fails on the base's code only now and then, so its passes may be luck")
    return streak.runs


def _require_green(trial: Trial, repeater: Repeater) -> None:
    """Run the new tests on the work again and again, with the base's settings and scripts."""
    commit = trial.with_base_settings()
    spoiler = repeater.greens_in_a_row(commit, seen=1 if commit == trial.commit else 0).spoiler
    if spoiler and commit != trial.commit:
        settings = name_files(trial.parts.settings)
        trial.fail(f"it needs its own changes to {settings}: without them, verify {describe_failure(spoiler)}", spoiler)
    if spoiler:
        trial.fail(f"verify did not pass every time: it then {describe_failure(spoiler)}", spoiler)
