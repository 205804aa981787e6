"""Whether a command is no worse on the work: no test that passed is lost, with the work's harness or the base's."""

from typing import NamedTuple

from drain.contract.trial import Trial
from drain.harness.commands import runs_only_tests
from drain.results import compare
from drain.results.compare import Regressions
from drain.results.explain import describe_failure, name_files, name_some
from drain.results.model import Case, SuiteResult

_RERUNS = 2  # of a whole run whose failure may have been chance


class Comparison(NamedTuple):
    """One command, and what it did on the base. With `must_exit_0`, nothing less will do on the work."""

    label: str
    command: str
    before: SuiteResult
    must_exit_0: bool


def require_no_worse(trial: Trial, comparison: Comparison) -> SuiteResult:
    """Refuse or flag work on which the command is worse than on the base. Returns its run on the work."""
    after = _steady_run(trial, comparison, trial.commit)
    if after.reports:
        trial.note_tests()
    _refuse_if_worse(trial, comparison, after)
    _flag_replaced_tests(trial, compare.find_regressions(comparison.before, after))
    if not after.ended.ok and not _shows_everything(trial, comparison, after):
        red = f"{comparison.label} was red before and after, which may hide a new fault"
        trial.evidence.flag(f"{red}: it {describe_failure(after)}")
    if after.ended.ok and after.problem:
        trial.evidence.flag(f"{comparison.label} {describe_failure(after)}, as on the base")
    if trial.with_base_harness() not in (trial.commit, trial.start):
        _judge_with_base_harness(trial, comparison, after)
    return after


def _why_worse(comparison: Comparison, after: SuiteResult) -> str | None:
    label, _, before, must_exit_0 = comparison
    if must_exit_0 and not after.ended.ok:
        return f"{label} {describe_failure(after)}"
    if before.cases and not after.reports:
        return f"{label} {describe_failure(after)}, and gave no test results, as it does on the base"
    if after.problem and (not before.problem or (after.ended.ok and not before.ended.ok)):
        return f"{label} {after.ended}, but {after.problem}"
    regressions = compare.find_regressions(before, after)
    new_failures = compare.new_failures(before, after)
    if regressions.broken:
        return f"{label} now fails {name_some(regressions.broken)}, which passed on the base"
    if new_failures:
        return f"{label} has a new failure, {name_some(new_failures)}"
    if regressions.skipped:
        return f"{label} now skips {name_some(regressions.skipped)}, which passed on the base"
    was_cut_short_both_times = not before.is_whole and not after.is_whole and before.ended.ok == after.ended.ok
    if regressions.gone and not was_cut_short_both_times:
        return f"{label} no longer runs {name_some(regressions.gone)}, which passed on the base"
    return None


def _refuse_if_worse(trial: Trial, comparison: Comparison, after: SuiteResult, context: str = "") -> None:
    why = _why_worse(comparison, after)
    if not why:
        return
    if comparison.before.cases:
        regressions = compare.find_regressions(comparison.before, after)
        trial.note_tests(lost=[*regressions.skipped, *regressions.gone])
    trial.fail(context + why, None if after.ended.ok and not after.failures else after)


def _steady_run(trial: Trial, comparison: Comparison, commit: str) -> SuiteResult:
    """Return the command's run on a commit. If it failed by chance, return a later one, and flag that."""
    suites = trial.suites
    label, command, before, _ = comparison
    first = suites.first_run(commit, label, command)
    has_failed = first.ended.how == "exit" and (first.failures or not first.ended.ok)
    if not has_failed or not _why_worse(comparison, first):
        return first
    suspects = compare.not_failing(first.failures, before)
    if any(case.is_build_error for case in suspects):
        return first
    if suspects and _fail_again_alone(trial, comparison, commit, suspects):
        return first
    for _ in range(_RERUNS if suspects else 1):
        again = suites.run(commit, label, command)
        if not _why_worse(comparison, again):
            where = f" in {name_some(suspects)}" if suspects else ""
            trial.evidence.flag(f"{label} failed once{where} and then passed, so it is flaky")
            return again
    return first


def _fail_again_alone(trial: Trial, comparison: Comparison, commit: str, suspects: list[Case]) -> bool:
    """Whether one of the suspects also fails in each of a few runs of them alone."""
    for _ in range(_RERUNS):
        result = trial.suites.run(commit, comparison.label, comparison.command, suspects)
        suspects = compare.still_failing(suspects, result)
        if not suspects:
            return False
    return True


def _shows_everything(trial: Trial, comparison: Comparison, after: SuiteResult) -> bool:
    """Whether a command that is red before and after still ran all that it would have, had it been green."""
    for result in (comparison.before, after):
        is_partial = not result.is_whole or any(case.is_build_error for case in result.cases if result is after)
        if is_partial or not result.failures:
            return False
    return runs_only_tests(trial.workspace, trial.start, comparison.command)


def _flag_replaced_tests(trial: Trial, regressions: Regressions) -> None:
    """Flag tests that the work renamed or rewrote. If it edited none, only their names vary from run to run."""
    edited = trial.parts.edited_tests if regressions.replaced else []
    replaced = [case for case in regressions.replaced if edited and (case.file is None or case.file in edited)]
    if replaced:
        trial.evidence.flag(f"it replaced {name_some(replaced)}, which passed on the base")


def _judge_with_base_harness(trial: Trial, comparison: Comparison, after: SuiteResult) -> None:
    """Run the command on the work's product and the base's harness, and see what the work's own harness changes."""
    result = _steady_run(trial, comparison, trial.with_base_harness())
    if _why_worse(comparison, result):
        _require_changed_expectations(trial, comparison, result)
    _flag_what_the_base_did_not_show(trial, comparison, result, after)


def _require_changed_expectations(trial: Trial, comparison: Comparison, result: SuiteResult) -> None:
    """Flag a run with the base's harness that is worse only in what the work expects anew. Refuse any other."""
    parts = trial.parts
    if trial.with_base_settings() != trial.commit:
        context = f"it needs its own changes to {name_files(parts.settings)}: without them, "
        _refuse_if_worse(trial, comparison, _steady_run(trial, comparison, trial.with_base_settings()), context)
    broken = compare.find_regressions(comparison.before, result).not_passing
    test_files = {case.file for case in comparison.before.cases}
    has_edited_support = any(path not in test_files for path in parts.edited_tests)
    if not result.reports or not comparison.before.cases or (has_edited_support and not broken):
        trial.evidence.flag(f"{comparison.label} passes only with its changes to {name_files(parts.tests)}")
        return
    unexplained = [case for case in broken if not has_edited_support and case.file not in parts.edited_tests]
    if unexplained:
        why = f"{name_some(unexplained)} passes only with its changes to {name_files(parts.tests)}"
        trial.fail(f"{why}, which leave that test as it was", result)
    if broken:
        trial.changed_expectations += broken
        trial.evidence.flag(f"it changed what {name_some(broken)} expects, in {name_files(parts.edited_tests)}")


def _flag_what_the_base_did_not_show(
    trial: Trial, comparison: Comparison, result: SuiteResult, after: SuiteResult
) -> None:
    """Flag what the work's harness hides among tests that did not pass on the base, or that it never reached.

    `result` is the run with the base's harness, and `after` the one with the work's.
    """
    harness = name_files(trial.parts.harness)
    explained = set(map(compare.group_of, trial.changed_expectations))
    hidden = [case for case in compare.not_failing(result.failures, after) if compare.group_of(case) not in explained]
    if hidden and not comparison.before.ended.ok:
        trial.evidence.flag(f"{name_some(hidden)} fails without its changes to {harness}")
    elif after.ended.ok and not (result.ended.ok or comparison.must_exit_0 or result.failures):
        trial.evidence.flag(f"{comparison.label} passes only with its changes to {harness}")
    regressions = compare.find_regressions(result, after)
    lost = [*regressions.skipped, *regressions.gone]
    if lost and after.ended.ok:
        trial.note_tests(lost=lost)
        trial.evidence.flag(f"{name_some(lost)} no longer runs, after its changes to {harness}")
