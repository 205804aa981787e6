"""The folder and the log of one try, in which checkouts are made and commands run."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from drain.workspace.base import Base
from drain.workspace.context import RunContext, Stopped, Unavailable
from fleet import clock
from fleet.config.settings import Project, Settings, Worker
from fleet.disk import is_full, remove_tree
from fleet.git.checkout import Checkout
from fleet.git.mirror import Mirror
from fleet.process import runner
from fleet.process.log import Log, Mask
from fleet.process.sandbox import Sandbox, files_named, object_stores
from gate.storage import liveness


class NamedWorker(NamedTuple):
    """A worker of the config, with its name."""

    name: str
    worker: Worker


@dataclass
class Workspace:
    """What running a command takes, on the desk's machine or a cluster's. `lent` variables came from the desk."""

    project: Project
    mirror: Mirror
    branch: str
    folder: Path
    log: Log
    sandbox: Sandbox
    why_stop: Callable[[], str | None]
    lent: Mapping[str, str] = field(default_factory=dict)
    login_tokens: list[str] = field(default_factory=list)
    _numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def environment(self, named: Collection[str]) -> dict[str, str]:
        return runner.environment(named) | {name: value for name, value in self.lent.items() if name in named}

    def require_space(self) -> None:
        """Before work is blamed, and while its checkout still takes up the room."""
        if is_full(self.folder):
            raise Unavailable("the disk that holds the home is full")

    def checkout(self, commit: str) -> Checkout:
        self.log.say(f"checkout of {commit}")
        return Checkout(self.mirror, commit, self.branch, self.folder / f"checkout-{next(self._numbers)}")

    def set_up(self, checkout: Checkout) -> str | None:
        """Run the project's `setup`, and say what went wrong."""
        if (setup := self.project.setup) and not (ended := self.shell("setup", setup, checkout)).ok:
            return f"setup {ended.with_last_line()}"
        return None

    def runnable(self, commit: str) -> Checkout:
        """A checkout of a commit that no child made, so that a failing `setup` is an outage."""
        checkout = self.checkout(commit)
        if problem := self.set_up(checkout):
            raise Unavailable(problem)
        return checkout

    def shell(self, label: str, command: str, checkout: Checkout) -> runner.Ended:
        project = self.project
        job = self.job(["/bin/sh", "-c", command], checkout, self.environment(project.env), project.timeout)
        return self.run(f"{label}: {command}", job)

    def job(self, command: Sequence[str], checkout: Checkout, env: Mapping[str, str], timeout: str) -> runner.Job:
        own = {
            runner.MARK: str(self.folder),
            "TMPDIR": str(self.folder / "tmp"),
            # Should the checkout lose its .git, git must not find a repository above it.
            "GIT_CEILING_DIRECTORIES": str(self.folder),
        }
        return runner.Job(command, checkout.path, {**env, **own}, clock.seconds(timeout))

    def run(self, label: str, job: runner.Job, hand: NamedWorker | None = None) -> runner.Ended:
        """In the sandbox, if there is one. A job with a `hand` is a child, and gets that worker's paths."""
        if why := self.why_stop():
            raise Stopped(why)
        sandbox = self.sandbox
        if refusal := sandbox.refusal():
            raise Unavailable(refusal)
        if hand and hand.worker.agent and (refusal := sandbox.refusal(agent=True)):
            raise Unavailable(refusal, hand.name)
        self.log.say(label)
        checkout = self.folder / job.cwd.relative_to(self.folder).parts[0]
        if sandbox.active:
            job = self._with_paths(job, checkout, hand.worker if hand else None)
        # A scratch for each checkout, so that nothing a child leaves in its HOME is there when its work is judged.
        ended = sandbox.run(job, checkout.with_suffix(".scratch"), self.log, lambda: self.why_stop() is not None)
        self.log.say(f"it {ended}")
        if ended.how == "stopped":
            raise Stopped(self.why_stop() or "something else ended its process")
        return ended

    def _with_paths(self, job: runner.Job, checkout: Path, worker: Worker | None) -> runner.Job:
        reads, writes = [*object_stores(self.mirror.path)], [checkout]
        named_reads, named_writes = self.project.reads, self.project.writes
        if worker:
            reads += [self.folder / "bin", *files_named([*worker.command, *worker.args])]
            writes.append(self.folder / "tmp")
            named_reads, named_writes = named_reads + worker.reads, named_writes + worker.writes
        for path in map(Path, named_writes):
            if not path.exists():
                path.mkdir(parents=True, exist_ok=True)
        return job._replace(
            reads=[*job.reads, *reads, *map(Path, named_reads)], writes=[*job.writes, *writes, *map(Path, named_writes)]
        )


class DeskWorkspace(Workspace):
    """A room at the desk."""

    def __init__(self, context: RunContext, base: Base, folder: Path, log: Log) -> None:
        super().__init__(base.project, base.mirror, base.branch, folder, log, context.sandbox, context.why_stop)
        self.context = context
        self.base = base

    @property
    def log_name(self) -> str | None:
        return str(self.log.path.relative_to(self.context.home.root)) if self.log.path.exists() else None


def named_variables(settings: Settings, project: Project) -> set[str]:
    return {*project.env, *(variable for worker in settings.workers.values() for variable in worker.env)}


@contextmanager
def open_workspace(context: RunContext, base: Base, name: str) -> Iterator[DeskWorkspace]:
    """`name`, an entry's id, names the log."""
    named = named_variables(context.settings, base.project)
    logs = (context.home.logs / context.night / f"{name}.{number}.log" for number in itertools.count(1))
    log = Log(next(path for path in logs if not path.exists()), Mask.of_variables(named))
    with liveness.register(context.home) as beat:
        folder = context.home.work / "tries" / beat
        (folder / "tmp").mkdir(parents=True)
        try:
            yield DeskWorkspace(context, base, folder, log)
        finally:
            with suppress(OSError):
                remove_tree(folder)
