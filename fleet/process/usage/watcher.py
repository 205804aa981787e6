"""The thread that ends a job which passes a limit. It is the desk's own, so no sandboxed job can see or signal it."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fleet.config.settings.limits import Limits
from fleet.process.supervisor import GREETING
from fleet.process.usage import full_disk, machine
from fleet.process.usage.breach import Breach
from fleet.process.usage.disk import DiskGauge
from fleet.process.usage.memory import MemoryGauge
from fleet.process.usage.processes import SandboxProcesses

_LOOK_EVERY_S = 0.1
_HURRIED_S = 0.02
_REST_PER_WORK = 5
_LONGEST_REST_S = 0.5
# Before Linux 5.14, the kernel's own limit counts the owner's processes outside the sandbox too.
_OWNERS_TASKS = 4096


class Quota(NamedTuple):
    """The limits of a job, and the folder that holds its checkout and all its scratch files."""

    limits: Limits
    folder: Path


class Watcher:
    """Watches one job while it is entered, and then has its `breach`.

    Memory and processes are limited only in a sandbox. `control` is the desk's end of the supervisor's socket.
    """

    def __init__(self, quota: Quota, writes: Sequence[Path], control: socket.socket, *, sandboxed: bool) -> None:
        self.breach: Breach | None = None
        self._quota = quota
        self._control = control
        self._sandboxed = sandboxed
        self._disk = DiskGauge(quota.limits, quota.folder, writes)
        self._memory: MemoryGauge | None = None
        self._supervisor = 0
        self._segments: int | None = None
        self._error: BaseException | None = None
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        if sandboxed:
            control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)

    @property
    def option(self) -> str:
        """The supervisor's option, with the limits for the kernel to enforce between two looks."""
        backstops = {"FSIZE": self._disk.largest_file}
        if self._sandboxed:
            backstops["NPROC"] = (self._quota.limits.processes or machine.default_processes()) + _OWNERS_TASKS
        return "--watched=" + ",".join(f"{name}={value}" for name, value in backstops.items() if value)

    def __enter__(self) -> None:
        full_disk.running.add(self._quota.folder)
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        """Stop watching, and look at what the job left. The supervisor must be gone."""
        self._finished.set()
        self._thread.join()
        if self._segments is not None:
            os.close(self._segments)
        if self._memory:
            self._memory.held.abandon()
        if not self.breach:
            self._note(self._disk.last_look())
        self._disk.close()
        full_disk.running.discard(self._quota.folder)
        if self._error:
            raise self._error

    def _run(self) -> None:
        try:
            self._watch()
        except BaseException as error:  # A job must not go on unwatched.
            self._error = error
        if self._error or self.breach:
            self._end_job()

    def _watch(self) -> None:
        usual_rest = _HURRIED_S if self._disk.largest_file else _LOOK_EVERY_S
        rest = _HURRIED_S
        while not self.breach and not self._finished.wait(rest):
            started = time.thread_time()
            self._note(self._look())
            earned = min((time.thread_time() - started) * _REST_PER_WORK, _LONGEST_REST_S)
            rest = _HURRIED_S if self._disk.is_suspect else max(usual_rest, earned)

    def _look(self) -> Breach | None:
        if self._sandboxed and not self._memory:
            self._meet_supervisor()
        if not self._memory:
            return self._disk.look(deleted_bytes=0)
        breach = self._memory.look(hurry=self._disk.is_suspect)
        return breach or self._disk.look(self._memory.held.whole.deleted_bytes)

    def _meet_supervisor(self) -> None:
        """Read the supervisor's greeting, if it has come. The kernel adds its process id outside the sandbox."""
        try:
            _, extras, _, _ = self._control.recvmsg(len(GREETING), 256, socket.MSG_DONTWAIT | socket.MSG_CMSG_CLOEXEC)
        except BlockingIOError:
            return
        attached = {kind: data for _, kind, data in extras}
        if socket.SCM_RIGHTS in attached:
            self._segments = int.from_bytes(attached[socket.SCM_RIGHTS], sys.byteorder)
        self._supervisor = int.from_bytes(attached.get(socket.SCM_CREDENTIALS, b"")[:4], sys.byteorder)
        if self._supervisor:
            self._memory = MemoryGauge(self._quota.limits, SandboxProcesses(self._supervisor, self._segments))

    def _note(self, breach: Breach | None) -> None:
        if breach and breach.is_own:
            full_disk.note_culprit(self._quota.folder)
        self.breach = breach

    def _end_job(self) -> None:
        """End the job. A sandbox gets no time to clean up: with its process 1, the kernel ends all in it at once."""
        with suppress(OSError):
            if self._supervisor and not self._finished.is_set():
                os.kill(self._supervisor, signal.SIGKILL)
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
