"""Calling the machine's own scheduler."""

import os
import subprocess

from fleet.errors import DeskError

_PATIENCE_S = 120


def ask(*command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Whatever its exit status. The bytes pass through unchanged, since a crontab is the user's."""
    env = os.environ | {"LC_ALL": "C"}
    try:
        ran = subprocess.run(command, input=os.fsencode(stdin), capture_output=True, timeout=_PATIENCE_S, env=env)
    except OSError as error:
        raise DeskError(f"{command[0]} cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise DeskError(f"`{' '.join(command)}` did not answer") from None
    return subprocess.CompletedProcess(command, ran.returncode, os.fsdecode(ran.stdout), os.fsdecode(ran.stderr))


def do(*command: str, stdin: str = "") -> None:
    if (ran := ask(*command, stdin=stdin)).returncode:
        raise failure(ran)


def failure(ran: subprocess.CompletedProcess[str]) -> DeskError:
    return DeskError(f"`{' '.join(ran.args)}` failed: {ran.stderr.strip() or f'exit status {ran.returncode}'}")
