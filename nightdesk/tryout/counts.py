"""Counting tests from the summary that a runner prints, where the desk has no results for each test.

Only `init` and `doctor` show these counts. No work is judged by them.
"""

import re

from drain.results.explain import output_lines
from drain.results.model import Status, SuiteResult

# The summaries of tape and tap, Mocha, AVA and uvu.
_SUMMARIES: dict[Status, str] = {
    "passed": r"# pass +(\d+)|# \{ total: .*pass: (\d+).*|(\d+) passing.*|(\d+) tests? passed|Passed: +(\d+)",
    "failed": r"# fail +(\d+)|# \{ total: .*fail: (\d+).*|(\d+) failing|(\d+) tests? failed",
    "skipped": r"# skip +(\d+)|# \{ total: .*skip: (\d+).*|(\d+) pending|(\d+) tests? skipped|Skipped: +(\d+)",
}


def printed_counts(result: SuiteResult) -> dict[Status, int]:
    """Return how many tests ended in each way, by the last summary in the output."""
    counts = dict.fromkeys(_SUMMARIES, 0)
    for line in output_lines(result):
        for status, pattern in _SUMMARIES.items():
            found = re.fullmatch(pattern, line.strip())
            if found:
                counts[status] = int("".join(found.groups("")))
    return counts
