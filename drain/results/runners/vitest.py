"""Vitest. javascript_hooks/vitest.cjs listens to what Vitest tells its reporters, and adds a set-up file."""

from drain.results.model import RunnerReport, RunSetup
from drain.results.records import read_reports
from drain.results.runners.javascript import prepare_hook


def prepare(setup: RunSetup, env: dict[str, str]) -> None:
    prepare_hook(setup, env)


def read(setup: RunSetup) -> list[RunnerReport]:
    return read_reports(setup, "vitest")
