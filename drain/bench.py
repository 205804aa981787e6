"""The folder and the log of one try, in which checkouts are made and commands run."""

import itertools
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from drain.base import Base
from drain.shift import Shift, Stopped, Unavailable
from fleet import clock, process
from fleet.checkout import Checkout
from fleet.log import Log, Mask
from fleet.sandbox import files_named, object_stores
from gate import pulse
from gate.events import Recovered, Usage


class Bench:
    def __init__(self, shift: Shift, base: Base, folder: Path, log: Log) -> None:
        self.shift = shift
        self.base = base
        self.folder = folder
        self.log = log
        self.usage: Usage | None = None
        self.login_tokens: list[str] = []
        self._numbers = itertools.count(1)

    @property
    def log_name(self) -> str | None:
        return str(self.log.path.relative_to(self.shift.home.root)) if self.log.path.exists() else None

    def checkout(self, commit: str) -> Checkout:
        self.log.say(f"checkout of {commit}")
        return Checkout(self.base.mirror, commit, self.base.branch, self.folder / f"checkout-{next(self._numbers)}")

    def set_up(self, checkout: Checkout) -> str | None:
        """Run the project's `setup`, and say what went wrong."""
        if (setup := self.base.project.setup) and not (ended := self.shell("setup", setup, checkout)).ok:
            return f"setup {ended.with_last_line()}"
        return None

    def runnable(self, commit: str) -> Checkout:
        """A checkout of a commit that no child made, so that a failing `setup` is an outage."""
        checkout = self.checkout(commit)
        if problem := self.set_up(checkout):
            raise Unavailable(problem)
        return checkout

    def shell(self, label: str, command: str, checkout: Checkout) -> process.Ended:
        project = self.base.project
        job = self.job(["/bin/sh", "-c", command], checkout, process.environment(project.env), project.timeout)
        return self.run(f"{label}: {command}", job)

    def job(self, command: Sequence[str], checkout: Checkout, env: Mapping[str, str], timeout: str) -> process.Job:
        own = {
            process.MARK: str(self.folder),
            "TMPDIR": str(self.folder / "tmp"),
            # Should the checkout lose its .git, git must not find a repository above it.
            "GIT_CEILING_DIRECTORIES": str(self.folder),
        }
        return process.Job(command, checkout.path, {**env, **own}, clock.seconds(timeout))

    def run(self, label: str, job: process.Job) -> process.Ended:
        """In the sandbox, if there is one. A job with NIGHTDESK_ENTRY set is a child, and gets its worker's paths."""
        if why := self.shift.why_stop():
            raise Stopped(why)
        sandbox, worker = self.shift.sandbox, self._worker_of(job)
        if refusal := sandbox.refusal():
            raise Unavailable(refusal)
        if worker and self.shift.settings.workers[worker].agent and (refusal := sandbox.refusal(agent=True)):
            raise Unavailable(refusal, worker)
        self.log.say(label)
        checkout = self.folder / job.cwd.relative_to(self.folder).parts[0]
        if sandbox.active:
            job = self._with_paths(job, checkout, worker)
        # A scratch for each checkout, so that nothing a child leaves in its HOME is there when its work is judged.
        ended = sandbox.run(job, checkout.with_suffix(".scratch"), self.log, lambda: self.shift.why_stop() is not None)
        self.log.say(f"it {ended}")
        if ended.how == "stopped":
            raise Stopped(self.shift.why_stop() or "something else ended its process")
        return ended

    def _worker_of(self, job: process.Job) -> str | None:
        if not (id := job.env.get("NIGHTDESK_ENTRY")):
            return None
        with self.shift.gate.batch() as batch:
            holder = batch.page(id).entry.holder
        if holder not in self.shift.settings.workers:
            raise Stopped(f"{id} was taken from its worker")
        return holder

    def _with_paths(self, job: process.Job, checkout: Path, name: str | None) -> process.Job:
        reads, writes = [*object_stores(self.base.mirror.path)], [checkout]
        named_reads, named_writes = self.base.project.reads, self.base.project.writes
        if name:
            worker = self.shift.settings.workers[name]
            reads += [self.folder / "bin", *files_named([*worker.command, *worker.args])]
            writes.append(self.folder / "tmp")
            named_reads, named_writes = named_reads + worker.reads, named_writes + worker.writes
        for path in map(Path, named_writes):
            if not path.exists():
                path.mkdir(parents=True, exist_ok=True)
        return job._replace(
            reads=[*job.reads, *reads, *map(Path, named_reads)], writes=[*job.writes, *writes, *map(Path, named_writes)]
        )


@contextmanager
def open_bench(shift: Shift, base: Base, name: str) -> Iterator[Bench]:
    """`name`, an entry's id, names the log."""
    settings = shift.settings
    named = {*base.project.env, *(variable for worker in settings.workers.values() for variable in worker.env)}
    logs = (shift.home.logs / shift.night / f"{name}.{number}.log" for number in itertools.count(1))
    log = Log(next(path for path in logs if not path.exists()), Mask(os.environ.get(name, "") for name in named))
    with pulse.beat(shift.home) as beat:
        folder = shift.home.work / "tries" / beat
        (folder / "tmp").mkdir(parents=True)
        try:
            yield Bench(shift, base, folder, log)
        finally:
            with suppress(OSError):
                remove_tree(folder)


def clear_leftovers(shift: Shift) -> None:
    """End the processes and remove the folders of tries whose desk was killed."""
    tries, home = shift.home.work / "tries", shift.home
    left = [folder for folder in tries.iterdir() if not pulse.is_alive(home, folder.name)] if tries.is_dir() else []
    if left and process.end_marked({str(folder) for folder in left}):
        shift.gate.tell(Recovered(what="ended a child that a killed run had left behind"))
    for folder in left:
        with suppress(OSError):
            remove_tree(folder)
    pulse.clear_dead(home)


def remove_tree(folder: Path) -> None:
    """rm is several times faster than `shutil.rmtree`, and does not hold up the other tries' threads."""
    remove = ["rm", "-rf", "--", str(folder)]
    if subprocess.run(remove, capture_output=True, check=False).returncode:
        # Go's module cache, for one, makes its folders read-only.
        subprocess.run(["chmod", "-R", "u+rwX", str(folder)], capture_output=True, check=False)
        subprocess.run(remove, capture_output=True, check=False)
