"""What a run of a test command showed, and what the module for each test runner provides."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from fleet.process.runner import JobResult

Status = Literal["passed", "failed", "skipped"]


class Case(NamedTuple):
    """One test's result in one run. Its texts come from the repository, and may hold anything."""

    runner: str  # its name in RUNNERS
    id: str  # as the owner knows the test, with its parameters. It is the same in every checkout.
    group: str  # the id without parameters, subtests and line numbers, which can change on every run
    unit: str  # what is built or collected as a whole: a file, a package or a test binary
    status: Status  # an expected failure counts as skipped
    file: str | None = None  # from the root of the repository, where the runner tells
    message: str = ""  # for a failure, the few lines that say why
    is_build_error: bool = False  # it stands for its whole unit, which did not build or collect

    def stands_for(self, other: "Case") -> bool:
        """Whether this build error kept `other` from running. A unit that ends in `/` is all the units in a folder."""
        if self.runner != other.runner:
            return False
        if self.unit.endswith("/"):
            return other.unit.startswith(self.unit.removeprefix("./"))
        return self.unit == other.unit


class RunnerReport(NamedTuple):
    """What one start of a runner reported. A command may start several."""

    cases: list[Case]
    stopped_early: bool = False  # it ended in good order, but left tests unrun, as under `pytest -x` or after a panic
    problem: str | None = None  # why the results cannot be believed: cut short, malformed, too large or tampered with


class RunSetup(NamedTuple):
    """What a runner's module is told of one run."""

    checkout: Path
    folder: Path  # empty, outside the checkout, and writable under the same path inside the sandbox
    owners_clone: Path | None  # no test may load the product from there
    results_glob: str | None  # the project's `results`
    only: Sequence[Case] | None  # if given, no other test needs to run

    @property
    def shims(self) -> Path:
        """A folder that is first on the command's PATH."""
        return self.folder / "bin"


class Runner(Protocol):
    """The module for one test runner. Every one is prepared for every run, since any command may start any runner."""

    def prepare(self, setup: RunSetup, env: dict[str, str]) -> None:
        """Change `env`, and write into `setup.folder`, so that the runner reports each test if it is started."""

    def read(self, setup: RunSetup) -> Iterable[RunnerReport]:
        """Return a report for each start of the runner, which is none if the command did not use it."""


class SuiteResult(NamedTuple):
    """One run of a command. Test results add to its exit status, and never replace it."""

    ended: JobResult
    reports: Sequence[RunnerReport] = ()

    @property
    def cases(self) -> list[Case]:
        return [case for report in self.reports for case in report.cases]

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.status == "failed"]

    @property
    def problem(self) -> str | None:
        """Why the results cannot be believed."""
        return next((report.problem for report in self.reports if report.problem), None)

    @property
    def is_whole(self) -> bool:
        """Whether a runner reported, and each one ran all its tests."""
        return bool(self.reports) and not any(report.stopped_early or report.problem for report in self.reports)

    @property
    def ran_no_test(self) -> bool:
        """Whether a known runner started, and no test passed or failed."""
        return bool(self.reports) and all(case.status == "skipped" for case in self.cases)
