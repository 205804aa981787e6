"""Whether the tests that failed on the base pass on the work, for a reason that lies in the product.

The `verify` and `repeat` contracts share this. They differ in how often the work must pass, and the base fail.
"""

from collections.abc import Sequence

from drain.contract import luck
from drain.contract.commands import verify_of
from drain.contract.luck import Repeater
from drain.contract.model import Baseline, Contract
from drain.contract.no_worse import Comparison, require_no_worse
from drain.contract.trial import Trial
from drain.harness.commands import runs_no_tests
from drain.results import compare
from drain.results.explain import describe_failure, name_files, name_some
from drain.results.model import Case, SuiteResult
from drain.workspace.errors import UnfitContract


def red_baseline(commit: str, red: SuiteResult) -> Baseline:
    return Baseline(commit, f"verify {describe_failure(red)}", red, own_tests=red.failures)


def named_failures(contract: Contract, failures: Sequence[Case]) -> list[Case]:
    """Return the failures of the tests that the entry names, or all of them if it names none."""
    named = set(contract.entry.tests)
    return [case for case in failures if not named or case.group in named]


def require_tests_ran(contract: Contract, result: SuiteResult) -> None:
    """Raise UnfitContract if a runner ran no test on the base, unless the entry's `locks` let the work add one."""
    entry = contract.entry
    if result.ran_no_test and not result.problem and not entry.locks and not entry.check_only:
        remedy = "Mend its filter or its path, or ask for a new test if the work is to write it"
        raise UnfitContract(f"the verify of {entry.id} {describe_failure(result)}. {remedy}")


def require_green_work(trial: Trial, baseline: Baseline) -> None:
    """Refuse work unless `verify` is green on it, and its own tests pass again and again with the base's harness."""
    assert baseline.result
    command = verify_of(trial.workspace.context, trial.contract)
    result = trial.suites.first_run(trial.commit, "verify", command)
    comparison = Comparison("verify", command, baseline.result, must_exit_0=not baseline.others_may_fail)
    if result.failures and not compare.still_failing(baseline.own_tests, result):
        # Only other tests fail, which may be chance. The comparison below runs them again, and says so.
        result = require_no_worse(trial, comparison)
    only_others_fail = bool(result.failures) and not compare.still_failing(baseline.own_tests, result)
    if not luck.is_green(result) and not (baseline.others_may_fail and only_others_fail):
        trial.fail(f"verify {describe_failure(result)}", result)
    fixed = _require_own_tests_pass(trial, baseline, result)
    if runs_no_tests(trial.workspace, trial.start, command):
        trial.linted_files = [path for path in trial.parts.tests if path not in trial.named_files]
    if trial.with_base_harness() != trial.commit:
        trial.run_check_now(trial.commit)
    why = _why_not_green_with_base_harness(trial, baseline, command, fixed)
    if why and _trust_what_the_owner_allows(trial, baseline):
        why = _why_not_green_with_base_harness(trial, baseline, command, fixed)
    if why:
        trial.fail(*why)
    if result.reports:
        trial.note_tests(fixed=fixed)
    trial.fixed = fixed
    trial.run_check_now(trial.with_base_harness())
    require_no_worse(trial, comparison)


def _require_own_tests_pass(trial: Trial, baseline: Baseline, result: SuiteResult) -> list[Case]:
    """Return the passing tests that stand for those that failed on the base. None may be skipped or missing."""
    assert baseline.result
    if baseline.result.cases and not result.reports:
        trial.note_tests(lost=baseline.own_tests)
        trial.fail("verify exited 0 and gave no test results, as it does on the base")
    unmended = compare.not_seen_to_pass(baseline.own_tests, baseline.result, result)
    if unmended:
        trial.note_tests(lost=unmended)
        trial.fail(f"verify skips or no longer runs {name_some(unmended)}, which failed on the base")
    skipped = compare.unreached_skips(baseline.result, result) if baseline.result.problem else []
    if skipped:
        trial.evidence.flag(f"verify skips {name_some(skipped)}, which may be what crashed or hung on the base")
    return compare.now_passing(baseline.own_tests, result)[0]


def _why_not_green_with_base_harness(
    trial: Trial, baseline: Baseline, command: str, fixed: list[Case]
) -> tuple[str, SuiteResult | None] | None:
    """Run the work's product with the base's harness, as often as is needed to rule out luck."""
    parts = trial.parts
    commit = trial.with_base_harness()
    harness = name_files([path for path in parts.harness if path not in trial.files_left_in_place])
    if commit == trial.start:
        return f"it changed only the harness ({harness}), and left the product as it was", baseline.result
    repeater = Repeater(trial.suites, command, fixed, narrow=baseline.can_narrow)
    first = trial.suites.first_run(commit, "verify", command)
    assert baseline.result
    is_mended = repeater.is_green(first) and not compare.not_seen_to_pass(baseline.own_tests, baseline.result, first)
    if commit != trial.commit and not is_mended:
        return f"without its changes to the harness ({harness}), verify {describe_failure(first)}", first
    streak = repeater.greens_in_a_row(commit, seen=1, wanted=baseline.repeat_runs)
    if streak.spoiler:
        where = "" if commit == trial.commit else f" without its changes to the harness ({harness})"
        return f"verify did not pass every time{where}: it then {describe_failure(streak.spoiler)}", streak.spoiler
    return why_only_green_together(trial, repeater, baseline.result)


def why_only_green_together(
    trial: Trial, repeater: Repeater, red: SuiteResult
) -> tuple[str, SuiteResult | None] | None:
    """Refuse tests that, run alone, still fail as they did in `red`. Flag those that fail alone in another way."""
    unmended = repeater.fails_alone_as(red)
    if unmended:
        return f"run alone, {name_some(unmended)} still fails as it did without the work", repeater.failure_alone
    if repeater.failure_alone and repeater.failure_alone.failures:
        trial.evidence.flag(f"{name_some(repeater.failure_alone.failures)} passes only beside other tests")
    return None


def _trust_what_the_owner_allows(trial: Trial, baseline: Baseline) -> bool:
    """Leave in place, and flag, the changes to the harness that the entry is meant to make. Returns whether it has any.

    Those are the files that `locks` names exactly, all files if `locks` holds nothing but harness, and a flaky test.
    """
    parts = trial.parts
    locks = trial.contract.entry.locks
    changed = parts.harness
    if locks and all(parts.holds_only_harness(lock) for lock in locks):
        allowed = list(changed)
    else:
        allowed = [path for path in changed if path in locks and parts.holds_only_harness(path)]
    if baseline.repeat_runs:
        allowed += [path for path in parts.edited_tests if path not in allowed]
    allowed = [path for path in allowed if path not in trial.files_left_in_place]
    if not allowed:
        return False
    trial.trusted_files += allowed
    trial.evidence.flag(f"verify passes only with its changes to {name_files(allowed)}, which judge the work")
    return True
