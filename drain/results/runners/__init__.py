"""The test runners. Each is a module that meets `Runner`, and a line in `RUNNERS`."""

from drain.results.model import Runner

RUNNERS: dict[str, Runner] = {}
