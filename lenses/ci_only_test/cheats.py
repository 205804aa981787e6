"""The contract: CI still runs the test, `check` now does too, and its failure fails `check`."""

from collections.abc import Sequence

from lenses.ci_only_test.suites import reach
from lenses.ci_only_test.survey import Survey
from lenses.model import Finding
from lenses.view import CommitView


def cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    old, new = Survey(before), Survey(after)
    targets = {(finding.file, finding.subject) for finding in gone}
    checked = [run.suite for run in new.check.runs]
    firm = [run.suite for run in new.check.runs if run.place.firm]
    certain = [run.suite for run in new.check.runs if run.place.firm and "$" not in run.command]
    for test in old.tests:
        if (test.step.file, test.subject) not in targets:
            continue
        in_ci = [other.run.suite for other in new.tests if test.obstacle or not other.obstacle]
        if reach(test.run.suite, in_ci) != "yes":
            return f"CI no longer runs `{test.subject}` as it did."
        if reach(test.run.suite, checked) != "yes":
            return f"`check` still does not run `{test.subject}`."
        if reach(test.run.suite, certain) != "yes":
            return f"`check` can pass without `{test.subject}` passing."
    for run in old.check.runs:
        if reach(run.suite, firm if run.place.firm else checked) != "yes":
            return f"`check` no longer depends on `{run.command}`."
    return None
