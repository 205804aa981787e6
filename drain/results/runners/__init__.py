"""The test runners. Each is a module that meets `Runner`, and a line in `RUNNERS`."""

from drain.results.model import Runner
from drain.results.runners import junit, pytest, unittest

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "unittest": unittest,
    "junit": junit,
}
