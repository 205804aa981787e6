"""Jest. javascript_hooks/jest.cjs adds a reporter and a set-up file to the settings that Jest has read."""

from drain.results.model import RunnerReport, RunSetup
from drain.results.records import read_reports
from drain.results.runners.javascript import prepare_hook


def prepare(setup: RunSetup, env: dict[str, str]) -> None:
    prepare_hook(setup, env)


def read(setup: RunSetup) -> list[RunnerReport]:
    return read_reports(setup, "jest")
