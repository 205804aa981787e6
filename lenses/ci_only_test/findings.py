"""A finding for each set of tests that CI runs and `check` does not, and which of them are work."""

from collections.abc import Iterator

from lenses.ci_only_test import CLASS
from lenses.ci_only_test.suites import Suite, reach
from lenses.ci_only_test.survey import CiTest, Survey, ci_files
from lenses.model import Finding, Skip
from lenses.view import CommitView


def find(view: CommitView) -> Iterator[Finding | Skip]:
    if not ci_files(view):
        return
    survey = Survey(view)
    yield from survey.skips
    checked = [run.suite for run in survey.check.runs]
    missed: dict[Suite, CiTest] = {}
    for test in sorted(survey.tests, key=lambda test: test.obstacle is not None):
        if test.run.suite not in missed and reach(test.run.suite, checked) != "yes":
            missed[test.run.suite] = test
    if missed and survey.check.lost:
        yield Skip(CLASS, f"`check` cannot be followed: {survey.check.lost[0]}")
        return
    gate = next((place.via[0] for place in survey.check.places if place.via and place.firm), None)
    told = set()
    for suite, test in missed.items():
        obstacle = test.obstacle
        if reach(suite, checked) == "perhaps":
            obstacle = obstacle or "`check` runs tests of this kind with other options, which may cover it"
        if not gate:
            obstacle = obstacle or "`check` runs through no tracked file that could be extended"
        finding = _finding(test, gate, obstacle)
        # The cells of a matrix would each get a report line.
        if not finding.report or (finding.file, finding.line) not in told:
            told.add((finding.file, finding.line))
            yield finding


def _finding(test: CiTest, gate: str | None, obstacle: str | None) -> Finding:
    step, via = test.step, test.run.place.via
    verb = "is not seen to" if obstacle else "does not"
    fact = f"the job {step.job} runs `{test.subject}`{f' through {via[-1]}' if via else ''}, and `check` {verb}"
    order = f"Extend {gate} so that `check` always runs it and fails when it fails; leave CI as it is"
    return Finding(
        cls=CLASS,
        file=str(step.file),
        line=step.line + test.run.line * step.in_place,
        subject=test.subject,
        message=f"{fact}. Only reported: {obstacle}" if obstacle else f"{fact}. {order}",
        report=obstacle is not None,
        locks=(gate,) if gate else None,
    )
