"""One piece of work while it is being judged: its commits, its parts, and the evidence so far."""

from collections.abc import Sequence
from functools import cached_property
from typing import NoReturn

from drain.contract import bounds
from drain.contract.model import Contract, Evidence, WorkFails
from drain.contract.suites import Suites
from drain.harness.commands import only_reads_files
from drain.harness.parts import WorkParts
from drain.results import explain
from drain.results.compare import one_per_group
from drain.results.model import Case, SuiteResult
from drain.workspace.workspace import DeskWorkspace
from gate.model.events import TestChanges


class Trial:
    """The work from `start` to `commit`, and what is needed to run commands on it."""

    def __init__(
        self,
        workspace: DeskWorkspace,
        suites: Suites,
        contract: Contract,
        *,
        start: str,
        commit: str,
        evidence: Evidence,
    ) -> None:
        self.workspace = workspace
        self.suites = suites
        self.contract = contract
        self.start = start
        self.commit = commit
        self.evidence = evidence
        self.trusted_files: list[str] = []  # harness that the owner lets the work change, so it is not put back
        self.linted_files: list[str] = []  # tests that are product to a `verify` which only lints them
        self.fixed: list[Case] = []  # the tests that went from red to green
        self.changed_expectations: list[Case] = []

    @cached_property
    def named_files(self) -> list[str]:
        """The files that count as harness because `verify` names them."""
        named = bounds.files_named_by_verify(self.workspace.base, self.contract, self.start)
        verify = self.contract.verify
        return [] if named and verify and only_reads_files(self.workspace, self.start, verify) else named

    @cached_property
    def parts(self) -> WorkParts:
        project = self.workspace.project
        commands = [command for command in (self.contract.verify, project.check, project.setup) if command]
        return WorkParts(self.workspace, self.start, self.commit, commands, self.named_files)

    @property
    def files_left_in_place(self) -> list[str]:
        """The work's harness that the base's does not replace."""
        return [*self.trusted_files, *self.linted_files]

    def with_base_harness(self) -> str:
        """Return a commit of the work with the base's harness in place of its own."""
        return self.parts.commit_with(product=True, tests=False, settings=False, whole_files=self.files_left_in_place)

    def with_base_settings(self) -> str:
        """Return a commit of the work's product and tests, with the base's settings and scripts."""
        return self.parts.commit_with(product=True, tests=True, settings=False, whole_files=self.files_left_in_place)

    def run_check_now(self, commit: str) -> None:
        """Run the project's `check` while this commit is checked out, so that it needs no second checkout later."""
        if self.workspace.project.check:
            self.suites.first_run(commit, "check", self.workspace.project.check)

    def note_tests(
        self, *, fixed: Sequence[Case] = (), failing: Sequence[Case] = (), lost: Sequence[Case] = ()
    ) -> None:
        """Add tests to the evidence, which from then on counts as having results."""
        known = self.evidence.tests or TestChanges()
        self.evidence.tests = TestChanges(
            fixed=_with_ids(known.fixed, fixed),
            failing=_with_ids(known.failing, failing),
            lost=_with_ids(known.lost, one_per_group(lost)),
        )

    def fail(self, reason: str, result: SuiteResult | None = None) -> NoReturn:
        """Refuse the work, with the failing tests and the output of the run that shows why."""
        if result:
            self.evidence.excerpt = explain.excerpt(result)
            if result.reports:
                self.note_tests(failing=result.failures)
        raise WorkFails(reason)


def _with_ids(ids: list[str], cases: Sequence[Case]) -> list[str]:
    return list(dict.fromkeys([*ids, *(case.id for case in cases)]))
