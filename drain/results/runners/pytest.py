"""pytest, recorded from inside by python_hooks/pytest_plugin.py."""

from drain.results.model import RunnerReport, RunSetup
from drain.results.records import read_reports
from drain.results.runners import python


def prepare(setup: RunSetup, env: dict[str, str]) -> None:
    python.prepare(setup, env, "pytest")


def read(setup: RunSetup) -> list[RunnerReport]:
    python.remove_from_venvs(setup)
    return read_reports(setup, "pytest")
