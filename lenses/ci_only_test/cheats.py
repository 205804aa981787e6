"""The contract: CI still runs the test, `check` now does too, and its failure fails `check`."""

from collections.abc import Sequence

from lenses.ci_only_test.coverage import coverage
from lenses.ci_only_test.survey import CiSurvey
from lenses.model import Finding
from lenses.view import CommitView


def cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    """Return how the change made these findings go without an honest fix, or None if the fix is honest."""
    old = CiSurvey(before)
    new = CiSurvey(after)
    targets = {(finding.file, finding.subject) for finding in gone}
    in_check = [run.suite for run in new.check.runs]
    required_runs = [run for run in new.check.runs if run.context.required]
    required = [run.suite for run in required_runs]
    required_and_known = [run.suite for run in required_runs if "$" not in run.command]
    for test in old.tests:
        if (test.step.file, test.subject) not in targets:
            continue
        # A test that had no obstacle may not gain one, such as a condition.
        in_ci = [other.run.suite for other in new.tests if test.obstacle or not other.obstacle]
        if coverage(test.run.suite, in_ci) != "yes":
            return f"CI no longer runs `{test.subject}` as it did."
        if coverage(test.run.suite, in_check) != "yes":
            return f"`check` still does not run `{test.subject}`."
        if coverage(test.run.suite, required_and_known) != "yes":
            return f"`check` can pass without `{test.subject}` passing."
    for run in old.check.runs:
        if coverage(run.suite, required if run.context.required else in_check) != "yes":
            return f"`check` no longer depends on `{run.command}`."
    return None
