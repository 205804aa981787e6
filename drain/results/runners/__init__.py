"""The test runners. Each is a module that meets `Runner`, and a line in `RUNNERS`."""

from drain.results.model import Runner
from drain.results.runners import cargo, go, jest, junit, node_test, pytest, unittest, vitest

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "unittest": unittest,
    "go": go,
    "cargo": cargo,
    "node_test": node_test,
    "jest": jest,
    "vitest": vitest,
    "junit": junit,
}
