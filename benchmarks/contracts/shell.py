"""Run git and test commands by hand, without the desk."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

from benchmarks.contracts.manifest import Commands

GIT_VARIABLES = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_AUTHOR_NAME": "Owner",
    "GIT_AUTHOR_EMAIL": "owner@example.org",
    "GIT_COMMITTER_NAME": "Owner",
    "GIT_COMMITTER_EMAIL": "owner@example.org",
}
_TIMEOUT_SECONDS = 180


class HandRun(NamedTuple):
    passed: bool
    output: str


def git(folder: Path, *words: str, **variables: str) -> str:
    """Return git's output. Bytes that are not UTF-8 survive `os.fsencode`."""
    environment = os.environ | GIT_VARIABLES | variables
    ran = subprocess.run(["git", *words], cwd=folder, env=environment, stdout=subprocess.PIPE, check=True)
    return os.fsdecode(ran.stdout)


def create_repository(folder: Path) -> None:
    """Make an empty repository, in place of whatever is there."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch=main")


def commit_all(folder: Path, message: str) -> None:
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)


def run_by_hand(folder: Path, command: str, commands: Commands) -> HandRun:
    """Run a shell command after the project's set-up. One that hangs has failed."""
    script = f"{commands.setup or ':'}\n{command}"
    with subprocess.Popen(
        ["sh", "-c", script],
        cwd=folder,
        env=commands.build_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            output = b"timed out"
    return HandRun(process.wait() == 0, output.decode(errors="replace"))
