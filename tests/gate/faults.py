"""Running a command in a forked process whose Nth file operation fails."""

import errno
import io
import itertools
import os

from click.testing import CliRunner

from nightdesk.cli import cli

KILLED, UNTOUCHED, BUG = 70, 71, 72


def run_failing(desk, args, fault, nth):
    """The exit status. `fault` is `kill`, `full` for one ENOSPC, or `stays full`."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    status = BUG
    try:
        steps = _inject(fault, nth)
        result = CliRunner().invoke(cli, args, env=desk.env(), catch_exceptions=False)
        if next(steps) <= nth:
            status = UNTOUCHED
        elif not result.exit_code or "No space left" in result.stderr:
            status = result.exit_code
    finally:
        os._exit(status)


def _inject(fault, nth):
    steps = itertools.count()

    def step(before_failing=lambda: None):
        number = next(steps)
        if number == nth or (number > nth and fault == "stays full"):
            before_failing()
            if fault == "kill":
                os._exit(KILLED)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def failing(real):
        return lambda *args, **options: step() or real(*args, **options)

    class File(io.FileIO):
        def write(self, data):
            """A write that fails leaves half of its lines, or of its bytes, behind."""
            half = bytes(data).rfind(b"\n", 0, -1) + 1 or len(data) // 2
            step(lambda: os.write(self.fileno(), data[:half]))
            return super().write(data)

    real_open = io.open
    io.open = lambda path, mode="r", *args, **options: (
        failing(File)(path, mode) if mode in ("wb", "ab") else real_open(path, mode, *args, **options)
    )
    os.fsync = lambda descriptor: None  # It is still a step, but a killed process cannot tell whether it synced.
    for name in ("fsync", "replace", "rename", "unlink", "truncate"):
        setattr(os, name, failing(getattr(os, name)))
    return steps
