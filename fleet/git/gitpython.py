"""GitPython's command API, for the repositories that the desk itself owns.

Importing GitPython is slow and starts git twice, so get a `DeskGit` from `mirror.open_desk_git`, which imports this
module on first use. GitPython's object API (`Repo`, `Commit`) is not used: it fails on SHA-256 and on reftable.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

import git

from fleet.errors import DeskError
from fleet.git.command import LOCAL_VARIABLES, NOT_INSTALLED, Environment, Git, decode_output, wait_for_git


class DeskGit(git.Git):
    """Runs git in a mirror or a checkout: `write_tree(missing_ok=True)` runs `git write-tree --missing-ok`.

    GitPython builds each command and starts it. The settings, the variables, the deadline and the error are those of
    an isolated `fleet.git.command.Git`.

    Threads may share one, provided that they pass variables as `env=`. GitPython's `custom_environment`,
    `update_environment` and calling the object all keep their state on the object.
    """

    def __init__(self, path: Path) -> None:
        # GitPython is not told the folder: where it cannot enter it, it silently runs git in the current one.
        super().__init__()
        self._rules = Git(path, isolated=True)

    def execute(  # type: ignore[override]  # It takes only those of GitPython's options that keep the rules.
        self,
        command: Sequence[str],
        *,
        istream: bytes = b"",
        env: Environment = None,
        stdout_as_string: bool = True,
        as_process: bool = False,
    ) -> str | bytes | git.Git.AutoInterrupt:
        """Run the command that GitPython built, and return its output. Raises GitError unless it exits 0.

        `istream` is the input itself, not a file. Text loses its last newline, and bytes are whole. With `as_process`
        the running process is returned, which GitPython ends once nothing refers to it.
        """
        args = command[1:]
        started = self._start(args, env)
        if as_process:
            return started
        assert started.proc
        stdout = wait_for_git(started.proc, args, stdin=istream).stdout
        return decode_output(stdout) if stdout_as_string else stdout

    def _start(self, args: Sequence[str], env: Environment) -> git.Git.AutoInterrupt:
        variables = self._rules.variables(env)
        command = self._rules.command_line(args)
        # GitPython can add to the inherited variables but cannot remove one, so env(1) does that.
        unwanted = [name for name in LOCAL_VARIABLES if name in os.environ and name not in variables]
        if unwanted:
            command = ["env", *(f"-u{name}" for name in unwanted), *command]
        try:
            return super().execute(
                command, istream=subprocess.PIPE, env=variables, as_process=True, start_new_session=True
            )
        except git.GitCommandNotFound:
            raise DeskError(NOT_INSTALLED) from None
