"""What a running night asks of the machine: to stay awake, and to end it if it hangs."""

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
    """Each inhibitor lasts as long as a `cat` that reads from this process, so not even kill -9 leaves one behind."""
    with ExitStack() as stack:
        for command in _inhibitors():
            with suppress(OSError):
                quiet = subprocess.DEVNULL
                inhibitor = subprocess.Popen(
                    [*command, "cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
                )
                stack.enter_context(inhibitor)
                stack.callback(inhibitor.kill)
        yield


@contextmanager
def killed_after(seconds: int) -> Iterator[None]:
    """cron and launchd have no timeout. An alarm that nothing handles ends the process, however stuck it is."""
    signal.alarm(min(seconds, _LONGEST_ALARM_S))
    try:
        yield
    finally:
        signal.alarm(0)


def _inhibitors() -> list[list[str]]:
    if shutil.which("caffeinate"):
        return [["caffeinate", "-i", "-s"]]
    if not BOOTED_WITH_SYSTEMD.is_dir():
        return []
    # Apart, since a user without a session may be refused the first and still get the second.
    return [
        ["systemd-inhibit", f"--what={what}", "--who=nightdesk", "--why=A night is running"]
        for what in ("sleep", "idle")
    ]
