"""Running a program that the desk does not trust to end: with a deadline, a log, and nothing left behind."""

import math
import os
import re
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from fleet import clock
from fleet.errors import DeskError
from fleet.files import printable
from fleet.halt import HALT
from fleet.process.log import Log, Mask

# Every process of a try inherits this, with the try's folder as its value. It is how orphans are told from
# other people's processes, which a stored pid cannot do.
MARK = "NIGHTDESK_TRY"

# Of stdout and stderr together. A program that prints more is ended.
MAX_OUTPUT_BYTES = 256 << 20

_KEEPER = Path(__file__).with_name("supervisor.py")
_HARMLESS = re.compile(r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|SSL_CERT_(FILE|DIR)")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_POLL_S = 0.1
_KEEPER_PATIENCE_S = 10

How = Literal["exit", "timeout", "flood", "stopped", "unstartable"]


class Job(NamedTuple):
    """`on_stdout` gets stdout as it comes, unmasked and cut anywhere. The log then gets only stderr."""

    command: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    timeout_s: float
    stdin: bytes = b""
    reads: Sequence[Path] = ()  # what a sandbox must show it, beyond the system and its tools
    writes: Sequence[Path] = ()
    on_stdout: Callable[[bytes], None] | None = None


class Ended(NamedTuple):
    """`tail` is the end of the output, or for an unstartable program the cause."""

    how: How
    status: int
    seconds: float
    tail: str

    @property
    def ok(self) -> bool:
        return self.how == "exit" and self.status == 0

    def __str__(self) -> str:
        if self.how == "timeout":
            return f"timed out after {clock.spell(self.seconds)}"
        if self.how == "flood":
            return f"was ended for printing more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB"
        if self.how != "exit":
            return f"could not start: {self.tail}" if self.how == "unstartable" else "was stopped"
        return f"exited {self.status}" if self.status >= 0 else f"was killed by signal {-self.status}"

    def with_last_line(self) -> str:
        lines = _TERMINAL_CODES.sub("", self.tail[-2000:]).strip().splitlines()
        return f"{self}: {printable(lines[-1].strip()[:160])}" if lines and self.how == "exit" else str(self)


def environment(named: Collection[str]) -> dict[str, str]:
    """The harmless part of the desk's environment, and the variables that the config names."""
    kept = {name: value for name, value in os.environ.items() if name in named or _HARMLESS.fullmatch(name)}
    return {"PATH": os.defpath, "TERM": "dumb", "GIT_TERMINAL_PROMPT": "0"} | kept


def run_unlogged(job: Job) -> Ended:
    return run(job, Log(Path(os.devnull), Mask(())), lambda: False)


def run(job: Job, log: Log, should_stop: Callable[[], bool], wrapper: Sequence[str] = ()) -> Ended:
    """`wrapper` is a sandbox's command. The keeper runs inside it, so a job ends in the same ways with or without."""
    started = time.monotonic()
    sinks = (job.on_stdout or partial(log.write, 1), partial(log.write, 2))
    ours, theirs = socket.socketpair()
    with ours, theirs, tempfile.TemporaryFile() as stdin:
        stdin.write(job.stdin)
        stdin.seek(0)
        with subprocess.Popen(
            [*wrapper, sys.executable, "-I", "-S", _KEEPER, str(theirs.fileno()), *job.command],
            cwd=job.cwd,
            env=job.env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        ) as keeper:
            theirs.close()
            try:
                cut = _pump(keeper, ours, sinks, lambda: _why_cut(started + job.timeout_s, should_stop))
            finally:
                with suppress(OSError):
                    ours.shutdown(socket.SHUT_WR)
        word, _, rest = ours.recv(1000).decode().partition(" ")
    if MARK in job.env and (not word or sys.platform != "linux"):
        end_marked({job.env[MARK]})
    tail, seconds = log.end_output(), time.monotonic() - started
    if word == "exit" and cut != "flood":
        return Ended("exit", int(rest), seconds, tail)
    if word == "unstartable":
        return Ended("unstartable", -1, seconds, f"{job.command[0]}: {rest}")
    if wrapper and not word and not cut and keeper.returncode in (1, 2):
        raise DeskError(f"the sandbox {Ended('exit', keeper.returncode, seconds, tail).with_last_line()}")
    return Ended(cut or "stopped", -1, min(seconds, job.timeout_s), tail)


def end_marked(marks: Collection[str]) -> int:
    """End the processes of these tries, and return how many there were."""
    import psutil

    ended: set[int] = set()
    for send in (psutil.Process.terminate, psutil.Process.kill, psutil.Process.kill):
        found = {p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get(MARK) in marks}
        for process in list(found):
            with suppress(psutil.Error):
                found.update(process.children(recursive=True))
        for process in found:
            with suppress(psutil.Error):
                send(process)
                ended.add(process.pid)
        if not found:
            break
        psutil.wait_procs(found, timeout=1)
    return len(ended)


def _why_cut(deadline: float, should_stop: Callable[[], bool]) -> How | None:
    if HALT.is_set() or should_stop():
        return "stopped"
    return "timeout" if time.monotonic() > deadline else None


def _pump(
    keeper: "subprocess.Popen[bytes]",
    line: socket.socket,
    sinks: Sequence[Callable[[bytes], None]],
    why_cut: Callable[[], How | None],
) -> How | None:
    """Copy stdout and stderr to their sinks until the keeper is gone."""
    assert keeper.stdout and keeper.stderr
    cut, give_up, printed = None, math.inf, 0
    with selectors.DefaultSelector() as selector:
        for pipe, sink in zip((keeper.stdout, keeper.stderr), sinks, strict=True):
            selector.register(pipe, selectors.EVENT_READ, sink)
        reads_left = 64  # Orphans of a killed keeper can write forever; a finished tree leaves one pipeful at most.
        while selector.get_map() and reads_left:
            gone = keeper.poll() is not None
            events = selector.select(0 if gone else _POLL_S)
            reads_left = (reads_left - 1 if events else 0) if gone else reads_left
            for key, _ in events:
                data = os.read(key.fd, 1 << 16)
                printed += len(data)
                if not data:
                    selector.unregister(key.fileobj)
                elif printed <= MAX_OUTPUT_BYTES:
                    key.data(data)
            if not cut and (cut := "flood" if printed > MAX_OUTPUT_BYTES else why_cut()):
                give_up = time.monotonic() + _KEEPER_PATIENCE_S
                with suppress(OSError):
                    line.shutdown(socket.SHUT_WR)
            if time.monotonic() > give_up:
                keeper.kill()
    return cut
