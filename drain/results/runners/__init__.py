"""The test runners. Each is a module that meets `Runner`, and a line in `RUNNERS`."""

from drain.results.model import Runner
from drain.results.runners import cargo, go, junit, pytest, unittest

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "unittest": unittest,
    "go": go,
    "cargo": cargo,
    "junit": junit,
}
