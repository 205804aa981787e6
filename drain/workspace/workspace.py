"""The folder and the log of one try, in which checkouts are made and commands are run."""

import itertools
import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, NoReturn

from drain.workspace.base import Base
from drain.workspace.caches import CheckoutCaches
from drain.workspace.context import RunContext
from drain.workspace.errors import LostTry, OverLimit, Stopped, Unavailable
from drain.workspace.tools import CheckoutTools
from fleet import clock
from fleet.caches.store import Store
from fleet.config.settings import Project, Worker
from fleet.disk import remove_tree
from fleet.ecosystems import toolchains
from fleet.files import printable
from fleet.git.as_owner import OwnersGit
from fleet.git.checkout import Checkout, objects_folder
from fleet.git.mirror import Mirror
from fleet.git.sources import Sources
from fleet.git.work_size import TooLarge, WorkLimit, require_small_change
from fleet.process import network, runner
from fleet.process.log import Log
from fleet.process.sandbox import Sandbox, files_named
from fleet.process.usage import full_disk
from fleet.process.usage.breach import Breach
from fleet.process.usage.watcher import Quota
from fleet.secrets.extract import in_variables
from fleet.secrets.mask import mask_of
from gate.storage import liveness


class NamedWorker(NamedTuple):
    """A worker of the config, with its name."""

    name: str
    worker: Worker


@dataclass
class Workspace:
    """A place to run a project's commands, on the desk's machine or on a cluster's."""

    project: Project
    mirror: Mirror
    branch: str
    folder: Path
    log: Log
    sandbox: Sandbox
    why_stop: Callable[[], str | None]
    cache: Path | None = None  # the home's, which a cluster's machine lacks
    desk_variables: Mapping[str, str] = field(default_factory=dict)  # the values that the desk sent to a cluster
    store: Store | None = None  # the project's package and build caches
    is_base: Callable[[str], bool] = lambda _: False  # whether a commit is one that no try made
    folder_name: str = ""  # the project's own, which each checkout gets
    sources: Sources | None = None
    pins: Mapping[str, str] = field(default_factory=dict)  # the versions that the owner has chosen for their clone
    _checkouts: dict[Path, Checkout] = field(default_factory=dict)  # by their `folder`
    _caches: dict[Path, CheckoutCaches] = field(default_factory=dict)  # the same
    _tools: dict[Path, CheckoutTools] = field(default_factory=dict)  # the same
    _checkout_numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    _opened_at: float = field(default_factory=time.monotonic)

    @property
    def work_limit(self) -> WorkLimit:
        return WorkLimit.of(self.project.limits)

    def environment(self, named: Collection[str]) -> dict[str, str]:
        """Return a bare environment, with the `named` variables added."""
        from_desk = {name: value for name, value in self.desk_variables.items() if name in named}
        return runner.environment(named) | from_desk

    def passed_on(self, patterns: Collection[str]) -> dict[str, str]:
        """Return this process's variables that match a pattern. The mask learns them, since the config names none."""
        found = {name: value for name, value in os.environ.items() if any(fnmatchcase(name, each) for each in patterns)}
        always_given = runner.environment([])
        self.log.mask.add(in_variables({name: value for name, value in found.items() if name not in always_given}))
        return found

    def require_space(self) -> None:
        """Raise if the disk is full, or another try has filled it for a moment. Ask before work is blamed."""
        self.require_room()
        if full_disk.was_filled_by_another(self.folder, since=self._opened_at):
            raise LostTry("another try filled the disk while this one ran")

    def require_room(self) -> None:
        """Raise Unavailable if the disk is full. Ask before a checkout is removed, which would hide that."""
        if full_disk.stays_full(self.folder):
            raise Unavailable("the disk that holds the home is full")

    def take_work(self, checkout: Checkout, before: str) -> str:
        """Return a snapshot of what has become of the tree `before`. Raises TooLarge, and then removes the checkout."""
        try:
            after = checkout.snapshot(self.work_limit)
            require_small_change(self.mirror.git, before, after, self.work_limit)
        except TooLarge:
            self.discard(checkout)
            raise
        return after

    def checkout(self, commit: str) -> Checkout:
        """Check out a commit in a new folder."""
        self.log.say(f"checkout of {commit}")
        folder = self.folder / f"checkout-{next(self._checkout_numbers)}"
        is_base = self.is_base(commit)
        sources = self.sources._replace(base=None) if self.sources and is_base else self.sources
        checkout = Checkout(
            self.mirror, commit, self.branch, folder, self.cache, name=self.folder_name, sources=sources
        )
        self._checkouts[folder] = checkout
        for gap in checkout.extras.gaps:
            self.log.say(gap)
        if self.store:
            self._caches[folder] = CheckoutCaches(self.store, self.sandbox, checkout, is_base=is_base)
        return checkout

    def discard(self, checkout: Checkout) -> None:
        """Remove a checkout and its scratch folder, to make room for the next."""
        remove_tree(checkout.folder, objects_folder(checkout.folder), checkout.folder.with_suffix(".scratch"))
        self._close_caches(checkout.folder)

    def release_caches(self) -> None:
        """Throw away what the checkouts added to the caches and may not keep. Call it when the last job has run."""
        for checkout in list(self._caches):
            self._close_caches(checkout)

    def _close_caches(self, checkout: Path) -> None:
        if checkout in self._caches:
            self._caches.pop(checkout).close()

    def set_up(self, checkout: Checkout) -> str | None:
        """Run the project's `setup`. Returns what went wrong, or None."""
        if not self.project.setup:
            return None
        try:
            ended = self.run_setup(self.project.setup, checkout)
        except OverLimit as error:
            return f"setup {error}"
        return None if ended.ok else f"setup {ended.with_last_line()}"

    def run_setup(self, command: str, checkout: Checkout) -> runner.JobResult:
        """Run a command as the project's `setup`, which may fill its caches."""
        job = self._shell_job(command, checkout)._replace(fills_caches=True)
        return self.run(f"setup: {command}", job)

    def prepared_checkout(self, commit: str) -> Checkout:
        """Check out and set up a commit that no try made. A `setup` that fails there is an outage."""
        checkout = self.checkout(commit)
        problem = self.set_up(checkout)
        if problem:
            raise Unavailable(problem)
        return checkout

    def shell(self, label: str, command: str, checkout: Checkout) -> runner.JobResult:
        """Run a shell command with the project's variables and timeout."""
        return self.run(f"{label}: {command}", self._shell_job(command, checkout))

    def _shell_job(self, command: str, checkout: Checkout) -> runner.Job:
        env = self.environment(self.project.env)
        return self.job(["/bin/sh", "-c", command], checkout, env, self.project.timeout)

    def job(self, command: Sequence[str], checkout: Checkout, env: Mapping[str, str], timeout: str) -> runner.Job:
        """Build the job that runs `command` in a checkout, with a temporary folder of this workspace's."""
        own = {
            runner.TRY_VARIABLE: str(self.folder),
            "TMPDIR": str(self.folder / "tmp"),
            # Should the checkout lose its .git, git must not find a repository above it.
            "GIT_CEILING_DIRECTORIES": str(self.folder),
        }
        return runner.Job(command, checkout.path, {**env, **own}, clock.seconds(timeout))

    def run(self, label: str, job: runner.Job, child_of: NamedWorker | None = None) -> runner.JobResult:
        """Run a job, in the sandbox if there is one. A worker's child also gets the paths that the worker names.

        Raises OverLimit if it takes too much of the machine.
        """
        self._require_ready()
        self.log.say(label)
        checkout = self.folder / job.cwd.relative_to(self.folder).parts[0]
        worker = child_of.worker if child_of else None
        if self.sandbox.active:
            job = self._with_services(self._with_paths(job, checkout, worker), worker)
        if child_of and child_of.worker.agent and self.sandbox.reaches_nothing(job):
            raise Unavailable(f"it cannot reach its model, since {self.sandbox.shortfall()}", child_of.name)
        # Each checkout has its own scratch, so nothing that a child leaves in HOME is there when its work is judged.
        scratch = checkout.with_suffix(".scratch")
        job = job._replace(quota=Quota(self.project.limits, self.folder))
        caches = self._caches.get(checkout)
        if caches:
            named = [*self.project.env, *(worker.env if worker else ())]
            job = caches.attach(job, scratch, named, granted=[*job.reads, *job.writes])
        job = self._with_tools(job, checkout, scratch)
        ended = self.sandbox.run(job, scratch, self.log, lambda: self.why_stop() is not None)
        if ended.breach:
            self._give_up(ended.breach, checkout)
        self.log.say(f"it {ended}")
        if ended.how == "stopped":
            raise Stopped(self.why_stop() or "something else ended its process")
        if caches:
            caches.after(ended)
        if ended.ok or child_of or checkout not in self._checkouts:
            return ended
        return self._with_gaps(ended, self._checkouts[checkout])

    def _with_tools(self, job: runner.Job, folder: Path, scratch: Path) -> runner.Job:
        if folder not in self._checkouts:
            return job
        if folder not in self._tools:
            self._tools[folder] = CheckoutTools(self._checkouts[folder], scratch, self.sandbox, self.pins)
        return self._tools[folder].attach(job)

    def _with_gaps(self, ended: runner.JobResult, checkout: Checkout) -> runner.JobResult:
        """End a failed job's output with what its checkout lacks, which is the likely cause."""
        gaps = [self.log.mask.text(printable(gap)) for gap in checkout.extras.gaps]
        if not gaps or ended.how != "exit":
            return ended
        self._tell_gaps(checkout.commit, gaps)
        return ended._replace(tail="\n".join([ended.tail.rstrip("\n"), *gaps, ""]))

    def _tell_gaps(self, commit: str, gaps: list[str]) -> None:
        """Tell the owner what a checkout lacks. Only the desk's own machine can."""

    def _give_up(self, breach: Breach, checkout: Path) -> NoReturn:
        """Remove the files of a job that was ended at a limit, before anything else needs their space, and raise."""
        remove_tree(checkout, checkout.with_suffix(".scratch"), self.folder / "tmp", *self.folder.glob("results-*"))
        self._close_caches(checkout)
        with suppress(OSError):
            (self.folder / "tmp").mkdir()
            self.log.say(f"it {breach.text}")
        raise OverLimit(breach.text) if breach.is_own else LostTry(f"a program {breach.text}")

    def _require_ready(self) -> None:
        """Raise unless the run goes on, and there is a sandbox or the config does without."""
        why = self.why_stop()
        if why:
            raise Stopped(why)
        refusal = self.sandbox.refusal()
        if refusal:
            raise Unavailable(refusal)

    def _with_services(self, job: runner.Job, worker: Worker | None) -> runner.Job:
        """Add to a job what names the services that it may reach: `ports`, the owner's variables, `args`."""
        texts = network.owners_texts(job.env, os.environ | dict(self.desk_variables))
        if not worker:
            return job._replace(ports=self.project.ports, owners_texts=texts)
        return job._replace(ports=[*self.project.ports, *worker.ports], owners_texts=[*texts, *worker.args])

    def _with_paths(self, job: runner.Job, checkout: Path, worker: Worker | None) -> runner.Job:
        """Add to a job the paths that it may read and write in the sandbox."""
        reads = [*job.reads, objects_folder(checkout)]
        writes = [*job.writes, checkout / self.folder_name]
        configured_reads = list(self.project.reads)
        configured_writes = list(self.project.writes)
        if worker:
            reads += [self.folder / "bin", *files_named([*worker.command, *worker.args])]
            writes.append(self.folder / "tmp")
            configured_reads += worker.reads
            configured_writes += worker.writes
        for path in map(Path, configured_writes):
            if not path.exists():
                path.mkdir(parents=True, exist_ok=True)
        reads += map(Path, configured_reads)
        writes += map(Path, configured_writes)
        return job._replace(reads=reads, writes=writes)


class DeskWorkspace(Workspace):
    """A workspace on the desk's own machine, which also has the run's context and the project's base."""

    def __init__(self, context: RunContext, base: Base, folder: Path, log: Log) -> None:
        store = Store.of(context.home, base.project)
        ignored = OwnersGit(base.mirror.path, base.clone).ignore_patterns()
        super().__init__(
            project=base.project,
            mirror=base.mirror,
            branch=base.branch,
            folder=folder,
            log=log,
            sandbox=context.sandbox,
            why_stop=context.why_stop,
            cache=context.home.cache,
            store=store,
            folder_name=base.folder_name,
            sources=base.sources(store.downloads)._replace(base=base.commit, ignored=ignored),
            pins=toolchains.pins_of(base.clone.path) if base.clone else {},
            is_base=lambda commit: commit == base.commit or base.holds(commit),
        )
        self.context = context
        self.base = base

    def _tell_gaps(self, commit: str, gaps: list[str]) -> None:
        told = (self.project.name, gaps[0])
        if commit == self.base.commit and told not in self.context.told_gaps:
            self.context.told_gaps.add(told)
            self.context.report_outage(self.project.name, f"a command failed in a checkout where {'; '.join(gaps)}")

    @property
    def log_name(self) -> str | None:
        """The log's path inside the home, or None while nothing has been logged."""
        if not self.log.path.exists():
            return None
        return str(self.log.path.relative_to(self.context.home.root))


@contextmanager
def open_workspace(context: RunContext, base: Base, name: str) -> Iterator[DeskWorkspace]:
    """Make a workspace, and remove its folder afterwards. Its log stays, under `name`, which is an entry's id."""
    mask = mask_of(context.home)
    mask.refresh()
    log = Log(_unused_log_path(context, name), mask)
    with liveness.register(context.home) as process:
        folder = context.home.tries / process
        (folder / "tmp").mkdir(parents=True)
        workspace = DeskWorkspace(context, base, folder, log)
        try:
            yield workspace
        finally:
            workspace.release_caches()
            with suppress(OSError):
                remove_tree(folder)


def _unused_log_path(context: RunContext, name: str) -> Path:
    folder = context.home.logs / context.night
    number = 1
    while (folder / f"{name}.{number}.log").exists():
        number += 1
    return folder / f"{name}.{number}.log"
