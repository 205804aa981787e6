"""A finding for each set of tests that CI runs and `check` does not, and which of them are work."""

from collections.abc import Iterator

from lenses.ci_only_test.classes import CI_ONLY_TEST
from lenses.ci_only_test.coverage import coverage
from lenses.ci_only_test.survey import CiSurvey, CiTest, ci_files
from lenses.commands.follow import FollowedScript
from lenses.commands.suites import Suite
from lenses.model import Finding, Skip
from lenses.view import CommitView


def find(view: CommitView) -> Iterator[Finding | Skip]:
    """Yield a finding for each missed suite. If some of `check` is unknown it may run them, which is a skip."""
    if not ci_files(view):
        return
    survey = CiSurvey(view)
    yield from survey.skips
    in_check = [run.suite for run in survey.check.runs]
    missed = _missed_tests(survey.tests, in_check)
    if missed and survey.check.unknowns:
        yield Skip(CI_ONLY_TEST, f"`check` cannot be followed: {survey.check.unknowns[0]}")
        return
    check_file = _file_to_extend(survey.check)
    lines_with_finding = set()
    for test in missed:
        obstacle = test.obstacle
        if not obstacle and coverage(test.run.suite, in_check) == "perhaps":
            obstacle = "`check` runs tests of this kind with other options, which may cover it"
        if not obstacle and not check_file:
            obstacle = "`check` runs through no tracked file that could be extended"
        finding = _finding(test, check_file, obstacle)
        # The cells of a matrix would each get a report line.
        if not finding.report or (finding.file, finding.line) not in lines_with_finding:
            lines_with_finding.add((finding.file, finding.line))
            yield finding


def _missed_tests(tests: list[CiTest], in_check: list[Suite]) -> list[CiTest]:
    """Return one test for each suite that `check` does not surely run, preferring one with no obstacle."""
    missed: dict[Suite, CiTest] = {}
    for test in sorted(tests, key=lambda test: test.obstacle is not None):
        if test.run.suite not in missed and coverage(test.run.suite, in_check) != "yes":
            missed[test.run.suite] = test
    return list(missed.values())


def _file_to_extend(check: FollowedScript) -> str | None:
    """Return the first tracked file, such as a Makefile, through which `check` always runs."""
    for context in check.contexts:
        if context.via and context.required:
            return context.via[0]
    return None


def _finding(test: CiTest, check_file: str | None, obstacle: str | None) -> Finding:
    step = test.step
    via = test.run.context.via
    through = f" through {via[-1]}" if via else ""
    fact = f"the job {step.job} runs `{test.subject}`{through}"
    if obstacle:
        message = f"{fact}, and `check` is not seen to. Only reported: {obstacle}"
    else:
        order = f"Extend {check_file} so that `check` always runs it and fails when it fails; leave CI as it is"
        message = f"{fact}, and `check` does not. {order}"
    return Finding(
        cls=CI_ONLY_TEST,
        file=str(step.file),
        line=step.line + test.run.line if step.starts_at_line else step.line,
        subject=test.subject,
        message=message,
        report=obstacle is not None,
        locks=(check_file,) if check_file else None,
    )
