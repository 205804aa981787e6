"""Running git with nobody there to answer a prompt, and without running a repository's own code."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from fleet.errors import DeskError
from fleet.halt import HALT

TIMEOUT_S = 600
_GRACE_S = 3  # what a command still gets once the run is told to stop

# What `git rev-parse --local-env-vars` lists, less the two that carry the user's own settings. Inside a git hook
# these are set, and they would outrank -C.
_LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        "ALTERNATE_OBJECT_DIRECTORIES", "CONFIG", "OBJECT_DIRECTORY", "DIR", "WORK_TREE", "IMPLICIT_WORK_TREE",
        "GRAFT_FILE", "INDEX_FILE", "NO_REPLACE_OBJECTS", "REPLACE_REF_BASE", "PREFIX", "INTERNAL_SUPER_PREFIX",
        "SHALLOW_FILE", "COMMON_DIR", "NAMESPACE",
    )
)  # fmt: skip
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "LC_ALL": "C",
}
_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
_LOGIN = re.compile(r"(?<=://)\S*@")
_QUIET = ("gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false", "core.quotePath=false")


class GitError(DeskError):
    def __init__(self, verb: str, status: int, said: str) -> None:
        # That the askpass of _UNATTENDED failed is no cause: the line after it names the login that is missing.
        lines = [line for line in _LOGIN.sub("", said).strip().splitlines() if "askpass response" not in line]
        cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1] if lines else "")
        if verb == "push" and (why := [line for line in lines if line.startswith(("remote: ", " ! "))]):
            cause = " ".join(" ".join(why).split())[:300]  # Its own error only says that the push failed.
        self.status = status
        self.cause = cause.removeprefix("fatal: ").removeprefix("error: ") or f"exit {status}"
        super().__init__(f"git {verb} failed: {self.cause}")


class Git:
    """git in one repository, which is never mistaken for a folder of the repository above it.

    `isolated` leaves out the user's configuration, and suits the desk's own repositories. Hooks are off
    unless `hooks` is set.
    """

    def __init__(self, path: Path, *, isolated: bool = False, hooks: bool = False) -> None:
        self.path = path
        self._isolated = isolated
        self._options = [*_QUIET] if hooks else [*_QUIET, f"core.hooksPath={os.devnull}"]

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
    ) -> subprocess.CompletedProcess[bytes]:
        """Raises GitError unless the exit status is one of `ok`."""
        with self.start(*args, env=env) as process:
            try:
                out, err = _wait(process, stdin)
            except BaseException as error:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
                if isinstance(error, subprocess.TimeoutExpired):
                    why = "no answer before the run was stopped" if HALT.is_set() else f"no answer in {TIMEOUT_S} s"
                    raise GitError(args[0], -1, why) from None
                raise
        if process.returncode not in ok:
            raise GitError(args[0], process.returncode, err.decode(errors="replace"))
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
        """git with three pipes, in a session of its own: without a terminal, ssh cannot ask either."""
        options = [word for option in self._options for word in ("-c", option)]
        try:
            return subprocess.Popen(
                ["git", "-C", self.path, *options, *args],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**self._environment(), **(env or {})},
                start_new_session=True,
            )
        except FileNotFoundError:
            raise DeskError("git is not installed, or not on PATH") from None

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, env=env).stdout).removesuffix("\n")

    def names(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The output of a command that was given -z."""
        return os.fsdecode(self.run(*args, env=env).stdout).split("\0")[:-1]

    def holds(self, *args: str) -> bool:
        """For commands that answer yes with 0 and no with 1."""
        return self.run(*args, ok=(0, 1)).returncode == 0

    def commit(self, revision: str) -> str | None:
        found = self.run("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}", ok=(0, 1))
        return found.stdout.decode().strip() or None

    def setting(self, key: str) -> str | None:
        found = self.run("config", "--get", key, ok=(0, 1))
        return None if found.returncode else os.fsdecode(found.stdout).removesuffix("\n")

    def _environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}
        ceiling = {"GIT_CEILING_DIRECTORIES": str(self.path.resolve().parent)}
        return inherited | _UNATTENDED | ceiling | (_ISOLATED if self._isolated else {})


def _wait(process: "subprocess.Popen[bytes]", stdin: bytes) -> tuple[bytes, bytes]:
    """git is in a session of its own, so Ctrl-C does not reach one that waits for a silent remote."""
    if stdin:  # `communicate` would not send the rest of it on a second call.
        return process.communicate(stdin, timeout=TIMEOUT_S)
    deadline = time.monotonic() + TIMEOUT_S
    while True:
        try:
            return process.communicate(timeout=min(_GRACE_S, TIMEOUT_S))
        except subprocess.TimeoutExpired:
            if HALT.is_set() or time.monotonic() > deadline:
                raise
