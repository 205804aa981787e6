"""Running a project's commands on one commit after another, with no run left to help or hinder the next."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from drain.contract.model import WorkFails
from drain.results.model import Case, SuiteResult
from drain.results.run import run_suite
from drain.workspace.errors import OverLimit, SetupFails, Unavailable, UnfitContract
from drain.workspace.workspace import DeskWorkspace
from fleet.git.checkout import Checkout
from fleet.git.command import GitError
from fleet.git.restore_point import RestorePoint
from fleet.git.work_size import TooLarge
from fleet.process.runner import JobResult

_STDOUT_KEPT = 20_000  # bytes


class Suites:
    """Runs commands in one checkout at a time.

    Once it has left a checkout it never goes back, since a build folder or an environment that checkouts share then
    holds another commit's code. Between two runs it takes back what the first one wrote.
    """

    def __init__(self, workspace: DeskWorkspace) -> None:
        self.trusted = {workspace.base.commit}  # commits that no try made, where a failing `setup` is an outage
        self._workspace = workspace
        self._first_runs: dict[tuple[str, str], SuiteResult] = {}
        self._written: dict[tuple[str, str], set[str]] = {}
        self._commit: str | None = None
        self._checkout: Checkout | None = None
        self._restore_point: RestorePoint | None = None
        self._last_run: SuiteResult | None = None

    def run(self, commit: str, label: str, command: str, only: Sequence[Case] | None = None) -> SuiteResult:
        """Run a command now. If `setup` fails or a limit is passed, raises WorkFails, or on the base an outage."""
        result = self._run_within_limits(commit, label, command, only)
        earlier = self._first_runs.get((commit, command))
        if earlier and earlier.reports and not result.reports and result.ended.ok and self._last_run:
            # A build tool took the tests for done, going by a stamp that git ignores.
            self.leave()
            result = self._run_within_limits(commit, label, command, only)
        self._last_run = result
        if only is None and not self.has_run(commit, command):
            self._first_runs[commit, command] = result
            self._note_written_files(commit, command)
        return result

    def first_run(self, commit: str, label: str, command: str) -> SuiteResult:
        """Return the whole run of a command that was already made on this commit, or else make one."""
        return self._first_runs.get((commit, command)) or self.run(commit, label, command)

    def run_for_stdout(self, commit: str, label: str, command: str) -> tuple[JobResult, str]:
        """Run a command that is no test suite. Returns how it ended, and the end of its stdout."""
        workspace = self._workspace
        stdout = bytearray()

        def keep_end(chunk: bytes) -> None:
            stdout.extend(chunk)
            del stdout[:-_STDOUT_KEPT]

        checkout = self._clean_checkout(commit)
        self._last_run = None
        env = workspace.environment(workspace.project.env)
        job = workspace.job(["/bin/sh", "-c", command], checkout, env, workspace.project.timeout)
        with self._within_limits(commit, label):
            ended = workspace.run(f"{label}: {command}", job._replace(on_stdout=keep_end))
        return ended, workspace.log.mask(bytes(stdout)).decode(errors="replace")

    def has_run(self, commit: str, command: str) -> bool:
        return (commit, command) in self._first_runs

    def files_written(self, commit: str, command: str) -> set[str]:
        """Return the files that `setup` and the command's first run on this commit left changed."""
        return self._written.get((commit, command), set())

    def leave(self) -> None:
        """Remove the present checkout. Call this before anything else runs the project's `setup`."""
        if self._checkout:
            self._workspace.require_room()
            self._workspace.discard(self._checkout)
        self._commit = None
        self._checkout = None
        self._last_run = None

    def _run_within_limits(self, commit: str, label: str, command: str, only: Sequence[Case] | None) -> SuiteResult:
        checkout = self._clean_checkout(commit)
        with self._within_limits(commit, label):
            return run_suite(self._workspace, label, command, checkout, only)

    @contextmanager
    def _within_limits(self, commit: str, label: str) -> Iterator[None]:
        """Blame the work or the base for a run that is ended at a limit, which is neither red nor green."""
        try:
            yield
        except OverLimit as error:
            self.leave()
            if commit not in self.trusted:
                raise WorkFails(f"{label} {error}") from None
            fault = Unavailable if label == "check" else UnfitContract
            raise fault(f"before any work, {label} {error}") from None

    def _note_written_files(self, commit: str, command: str) -> None:
        assert self._restore_point
        with suppress(GitError, OSError):
            changes = self._workspace.mirror.changes(commit, self._restore_point.tree)
            self._written[commit, command] = {*changes, *self._restore_point.modified_paths()}

    def _clean_checkout(self, commit: str) -> Checkout:
        if self._checkout and self._restore_point and self._commit == commit:
            # With results it shows whether tests ran, so builds can stay. Without, one could be a cached verdict.
            has_results = bool(self._last_run and self._last_run.reports)
            if self._restore_point.restore(keep_ignored=has_results):
                return self._checkout
        self.leave()
        checkout = self._workspace.checkout(commit)
        problem = self._workspace.set_up(checkout)
        if problem:
            self._blame_setup(commit, problem)
        untouched_commit = None if self._workspace.project.setup else commit
        try:
            self._restore_point = RestorePoint(checkout, self._workspace.work_limit, untouched_commit)
        except TooLarge as error:
            self._blame_setup(commit, f"setup left {error} that git does not ignore")
        self._commit = commit
        self._checkout = checkout
        return checkout

    def _blame_setup(self, commit: str, problem: str) -> None:
        """Raise for a failed `setup`. The work is to blame only if it still succeeds on the base."""
        if commit in self.trusted:
            raise SetupFails(problem)
        self._workspace.require_space()
        self._workspace.discard(self._workspace.prepared_checkout(self._workspace.base.commit))
        raise WorkFails(problem)
