"""The runs of one watch. Each is kept, so that a second question about a commit costs no second run."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from drain.child import cluster
from drain.contract import luck
from drain.contract.suites import Suites
from drain.results.explain import describe_failure
from drain.results.model import Case, SuiteResult
from drain.workspace.errors import LeftAlone, SetupFails
from drain.workspace.workspace import DeskWorkspace
from fleet.process.runner import JobResult


@dataclass
class Run:
    """One run of a command. If `setup` failed, the command never started, and the result's output says why."""

    result: SuiteResult
    setup_failed: bool = False

    @cached_property
    def is_green(self) -> bool:
        return luck.is_green(self.result)

    @cached_property
    def failing(self) -> dict[str, Case]:
        """A failure of each group that has one."""
        return {case.group: case for case in reversed(self.result.failures)}

    @cached_property
    def passing(self) -> set[str]:
        """The groups that have a pass and no failure."""
        return {case.group for case in self.result.cases if case.status == "passed"} - self.failing.keys()

    def describe(self) -> str:
        """Return a clause that says why the run is not green."""
        return self.result.ended.tail if self.setup_failed else f"check {describe_failure(self.result)}"


class Runs:
    """Runs the project's `check` on commits of its base, here or on the cluster. Narrow runs hold just `suspects`."""

    def __init__(self, workspace: DeskWorkspace) -> None:
        assert workspace.project.check
        self.suspects: list[Case] = []
        self.is_on_cluster = bool(workspace.context.settings.night.cluster)
        self._workspace = workspace
        self._check = workspace.project.check
        self._suites = Suites(workspace)
        self._made: dict[tuple[str, bool], list[Run]] = defaultdict(list)

    def made(self, commit: str) -> list[Run]:
        """Return the whole runs that were made on a commit so far."""
        return list(self._made[commit, False])

    def all_made(self) -> list[Run]:
        return [run for made in self._made.values() for run in made]

    def first(self, commit: str) -> Run:
        return next(self.series(commit))

    def series(self, commit: str, *, narrow: bool = False) -> Iterator[Run]:
        """Yield the runs that were made on a commit, and then new ones without end."""
        made = self._made[commit, narrow]
        for number in count():
            if number == len(made):
                made.append(self.run(commit, self._check, self.suspects if narrow else None))
            yield made[number]

    def run(self, commit: str, command: str, only: Sequence[Case] | None = None) -> Run:
        """Run any command now. Raises LeftAlone once the owner has paused or removed the project."""
        workspace = self._workspace
        why_left_alone = workspace.context.orders.why_left_alone(workspace.project)
        if why_left_alone:
            raise LeftAlone(why_left_alone)
        self._suites.trusted.add(commit)
        started = time.monotonic()
        try:
            if self.is_on_cluster:
                return Run(cluster.run_suite(workspace, commit, command, only))
            return Run(self._suites.run(commit, "check" if command == self._check else "verify", command, only))
        except SetupFails as failure:
            return Run(SuiteResult(JobResult("exit", 1, time.monotonic() - started, str(failure))), setup_failed=True)
