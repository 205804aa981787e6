"""Node's own test runner. Each test file's process reports for itself, through javascript_hooks/node_test.cjs."""

from drain.results.model import RunnerReport, RunSetup
from drain.results.records import read_reports
from drain.results.runners.javascript import prepare_hook


def prepare(setup: RunSetup, env: dict[str, str]) -> None:
    prepare_hook(setup, env)


def read(setup: RunSetup) -> list[RunnerReport]:
    return read_reports(setup, "node_test")
