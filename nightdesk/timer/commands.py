"""Runs the schedulers' own commands: systemctl, loginctl, launchctl and crontab."""

import os
import subprocess

from fleet.errors import DeskError

_TIMEOUT_S = 120


def run(*command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Run the command and return its result, whatever its exit status.

    Bytes that are not UTF-8 pass through unchanged, since a crontab also holds the user's own lines.
    """
    env = os.environ | {"LC_ALL": "C"}
    try:
        result = subprocess.run(command, input=os.fsencode(stdin), capture_output=True, timeout=_TIMEOUT_S, env=env)
    except OSError as error:
        raise DeskError(f"{command[0]} cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise DeskError(f"`{' '.join(command)}` did not answer") from None
    return subprocess.CompletedProcess(
        command, result.returncode, stdout=os.fsdecode(result.stdout), stderr=os.fsdecode(result.stderr)
    )


def run_checked(*command: str, stdin: str = "") -> None:
    """Run the command, and raise DeskError if it fails."""
    result = run(*command, stdin=stdin)
    if result.returncode:
        raise error_for(result)


def error_for(result: subprocess.CompletedProcess[str]) -> DeskError:
    """Return the error to raise for a command that failed."""
    reason = result.stderr.strip() or f"exit status {result.returncode}"
    return DeskError(f"`{' '.join(result.args)}` failed: {reason}")
