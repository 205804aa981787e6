"""Running a program that the desk does not trust to end: with a deadline, a log, and nothing left behind.

Each program runs under `supervisor.py`. The desk tells the supervisor to end it by closing a control socket, and the
supervisor reports on that socket how it ended.
"""

import errno
import math
import os
import re
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from fleet import clock
from fleet.errors import DeskError
from fleet.files import printable
from fleet.halt import HALT
from fleet.process import own_programs, proxies
from fleet.process.log import Log
from fleet.process.supervisor import GREETING
from fleet.process.usage.breach import Breach
from fleet.process.usage.watcher import Quota, Watcher
from fleet.secrets.mask import Mask

# Every process of a try inherits this variable, with the try's folder as its value. It is how orphans are told from
# other people's processes, which a stored pid cannot do.
TRY_VARIABLE = "NIGHTDESK_TRY"

# Of stdout and stderr together. A program that prints more is ended.
MAX_OUTPUT_BYTES = 256 << 20

_SUPERVISOR = own_programs.command_of("supervisor")
_HARMLESS_VARIABLES = re.compile(r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_POLL_S = 0.1
_SUPERVISOR_GRACE_S = 10  # from telling it to end the program, to killing it
# Orphans of a killed supervisor can write for ever, while a finished program leaves one pipeful at most.
_MAX_READS_AFTER_EXIT = 64

# "flood" is too much output, "limit" is too much of the machine, and "stopped" is the desk's own wish.
EndReason = Literal["exit", "timeout", "flood", "limit", "stopped", "unstartable"]


class Layer(NamedTuple):
    """A folder that a job finds at `seen_at`, and whose writes go to `files`.

    With `lower` it is an overlay on that folder, for which the kernel needs the empty folder `work`.
    """

    seen_at: Path
    files: Path
    lower: Path | None = None
    work: Path | None = None


class Job(NamedTuple):
    """A program to run, and its limits."""

    command: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    timeout_s: float
    stdin: bytes = b""
    reads: Sequence[Path] = ()  # what a sandbox must show it, beyond the system and its tools
    writes: Sequence[Path] = ()
    ports: Sequence[int] = ()  # of this machine, which a sandbox lets it reach
    owners_texts: Sequence[str] = ()  # the owner's values, whose URLs it may reach too
    quota: Quota | None = None  # Only the desk's own programs have none.
    # Gets stdout as it comes, unmasked and cut anywhere. The log then gets only stderr.
    on_stdout: Callable[[bytes], None] | None = None
    caches: Layer | None = None
    fills_caches: bool = False  # whether it is `setup` or a suite, whose additions on the base are kept


class JobResult(NamedTuple):
    """How a job ended. As a string it is the rest of a sentence about the program, such as `exited 1`."""

    how: EndReason
    status: int  # -1 unless `how` is "exit"
    seconds: float
    tail: str  # the end of the output, or why the program could not start
    breach: Breach | None = None  # set if `how` is "limit"

    @property
    def ok(self) -> bool:
        return self.how == "exit" and self.status == 0

    def __str__(self) -> str:
        if self.breach:
            return self.breach.text
        if self.how == "timeout":
            return f"timed out after {clock.format_duration(self.seconds)}"
        if self.how == "flood":
            return f"was ended for printing more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB"
        if self.how == "unstartable":
            return f"could not start: {self.tail}"
        if self.how == "stopped":
            return "was stopped"
        return f"exited {self.status}" if self.status >= 0 else f"was killed by signal {-self.status}"

    def with_last_line(self) -> str:
        """Return the string, followed by the last line of output where the program exited by itself."""
        lines = _TERMINAL_CODES.sub("", self.tail[-2000:]).strip().splitlines()
        if self.how != "exit" or not lines:
            return str(self)
        return f"{self}: {printable(lines[-1].strip()[:160])}"


def environment(named: Collection[str]) -> dict[str, str]:
    """Return a job's environment: the harmless part of the desk's own, and the variables that the config names."""
    defaults = {"PATH": os.defpath, "TERM": "dumb", "GIT_TERMINAL_PROMPT": "0"}
    kept = {name: value for name, value in os.environ.items() if name in named or _HARMLESS_VARIABLES.fullmatch(name)}
    return defaults | kept | proxies.variables()


def run_unlogged(job: Job) -> JobResult:
    return run(job, Log(Path(os.devnull), Mask(())), should_stop=lambda: False)


def run(job: Job, log: Log, should_stop: Callable[[], bool], wrapper: Sequence[str] = ()) -> JobResult:
    """Run a job until it exits, or must be ended, and end all that it started.

    `wrapper` is a sandbox's command. The supervisor runs inside it, so a job ends in the same ways with or without.
    """
    started = time.monotonic()
    why_end_now = partial(_why_end_now, started + job.timeout_s, should_stop)
    control, supervisors_end = socket.socketpair()
    with control, supervisors_end, tempfile.TemporaryFile() as stdin:
        stdin.write(job.stdin)
        stdin.seek(0)
        writes = [*job.writes, job.caches.files] if job.caches else job.writes
        watcher = Watcher(job.quota, writes, control, sandboxed=bool(wrapper)) if job.quota else None
        arguments = [*([watcher.option] if watcher else []), str(supervisors_end.fileno()), *job.command]
        with (
            watcher or nullcontext(),
            subprocess.Popen(
                [*wrapper, *_SUPERVISOR, *arguments],
                cwd=job.cwd,
                env=job.env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[supervisors_end.fileno()],
                start_new_session=True,
            ) as supervisor,
        ):
            supervisors_end.close()
            try:
                cut_short = _copy_output(supervisor, control, job=job, log=log, why_end_now=why_end_now)
            finally:
                _ask_to_end(control)
        report, _, detail = _read_report(control).partition(" ")
    # A supervisor that was killed reports nothing, and only on Linux can one find all descendants.
    if TRY_VARIABLE in job.env and (not report or sys.platform != "linux"):
        end_marked({job.env[TRY_VARIABLE]})
    seconds = time.monotonic() - started
    if watcher and watcher.breach:
        with _despite_full_disk():
            log.end_output()
        return JobResult("limit", -1, seconds, "", watcher.breach)
    tail = log.end_output()
    if report == "exit" and cut_short != "flood":
        return JobResult("exit", int(detail), seconds, tail)
    if report == "unstartable":
        return JobResult("unstartable", -1, seconds, f"{job.command[0]}: {detail}")
    if wrapper and not report and not cut_short and supervisor.returncode in (1, 2):
        sandbox_ended = JobResult("exit", supervisor.returncode, seconds, tail)
        raise DeskError(f"the sandbox {sandbox_ended.with_last_line()}")
    return JobResult(cut_short or "stopped", -1, min(seconds, job.timeout_s), tail)


def end_marked(marks: Collection[str]) -> int:
    """End the processes whose TRY_VARIABLE is one of `marks`, with their descendants, and return their number."""
    import psutil  # Slow to import, and rarely needed.

    ended: set[int] = set()
    # The last round catches what was forked during the one before.
    for send_signal in (psutil.Process.terminate, psutil.Process.kill, psutil.Process.kill):
        found = set()
        for process in psutil.process_iter(["environ"]):
            variables = process.info["environ"] or {}
            if variables.get(TRY_VARIABLE) in marks:
                found.add(process)
                with suppress(psutil.Error):
                    found.update(process.children(recursive=True))
        if not found:
            break
        for process in found:
            with suppress(psutil.Error):
                send_signal(process)
                ended.add(process.pid)
        psutil.wait_procs(found, timeout=1)
    return len(ended)


def _why_end_now(deadline: float, should_stop: Callable[[], bool]) -> EndReason | None:
    if HALT.is_set() or should_stop():
        return "stopped"
    return "timeout" if time.monotonic() > deadline else None


def _read_report(control: socket.socket) -> str:
    """Return the supervisor's report, which follows its greeting if the watcher has not read that."""
    data = control.recv(1000)
    if data == GREETING:
        data = control.recv(1000)
    return data.removeprefix(GREETING).decode()


@contextmanager
def _despite_full_disk() -> Iterator[None]:
    """Drop output for which the log has no room. The job may have filled the disk, and its watcher will tell."""
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise


def _ask_to_end(control: socket.socket) -> None:
    """Tell the supervisor to end its program. Its report can still be read."""
    with suppress(OSError):
        control.shutdown(socket.SHUT_WR)


def _copy_output(
    supervisor: "subprocess.Popen[bytes]",
    control: socket.socket,
    *,
    job: Job,
    log: Log,
    why_end_now: Callable[[], EndReason | None],
) -> EndReason | None:
    """Pass on stdout and stderr until the supervisor is gone. Return why the job was cut short, if it was."""
    assert supervisor.stdout and supervisor.stderr
    cut_short: EndReason | None = None
    kill_at = math.inf
    printed = 0
    reads_after_exit = 0
    with selectors.DefaultSelector() as selector:
        selector.register(supervisor.stdout, selectors.EVENT_READ, job.on_stdout or partial(log.write, 1))
        selector.register(supervisor.stderr, selectors.EVENT_READ, partial(log.write, 2))
        while selector.get_map() and reads_after_exit < _MAX_READS_AFTER_EXIT:
            has_exited = supervisor.poll() is not None
            ready = selector.select(0 if has_exited else _POLL_S)
            if has_exited:
                reads_after_exit = reads_after_exit + 1 if ready else _MAX_READS_AFTER_EXIT
            for pipe, _ in ready:
                data = os.read(pipe.fd, 1 << 16)
                printed += len(data)
                if not data:
                    selector.unregister(pipe.fileobj)
                elif printed <= MAX_OUTPUT_BYTES:
                    pass_on = pipe.data
                    with _despite_full_disk():
                        pass_on(data)
            if not cut_short:
                cut_short = "flood" if printed > MAX_OUTPUT_BYTES else why_end_now()
                if cut_short:
                    kill_at = time.monotonic() + _SUPERVISOR_GRACE_S
                    _ask_to_end(control)
            if time.monotonic() > kill_at:
                supervisor.kill()
    return cut_short
