"""Keeps the machine awake while a night runs, and has the operating system end a night that hangs."""

import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

BOOTED_WITH_SYSTEMD = Path("/run/systemd/system")
_LONGEST_ALARM_S = 10**8


@contextmanager
def awake() -> Iterator[None]:
    """Keep the machine from sleeping during the block, where that is allowed.

    Each inhibitor runs a `cat` that reads a pipe from this process, so not even kill -9 leaves one behind.
    """
    with ExitStack() as stack:
        for command in _inhibitor_commands():
            with suppress(OSError):
                inhibitor = subprocess.Popen(
                    [*command, "cat"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
                stack.enter_context(inhibitor)
                stack.callback(inhibitor.kill)
        yield


@contextmanager
def killed_after(seconds: int) -> Iterator[None]:
    """End this process if the block takes longer than `seconds`, since cron and launchd have no timeout.

    Nothing handles the alarm's signal, so it ends the process however stuck that is.
    """
    signal.alarm(min(seconds, _LONGEST_ALARM_S))
    try:
        yield
    finally:
        signal.alarm(0)


def _inhibitor_commands() -> list[list[str]]:
    """Return this machine's commands that prevent sleep while the command appended to them runs."""
    if shutil.which("caffeinate"):
        return [["caffeinate", "-i", "-s"]]
    if not BOOTED_WITH_SYSTEMD.is_dir():
        return []
    # Two commands, since a user without a session may be refused the first and still get the second.
    return [
        ["systemd-inhibit", f"--what={what}", "--who=nightdesk", "--why=A night is running"]
        for what in ("sleep", "idle")
    ]
