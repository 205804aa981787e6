"""Running git with nobody there to answer a prompt, and without running a repository's own code."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fleet.config import withheld
from fleet.errors import DeskError
from fleet.halt import HALT

TIMEOUT_S = 600
_GRACE_S = 3  # what a command still gets once the run is told to stop

NOT_INSTALLED = "git is not installed, or not on PATH"

# What `git rev-parse --local-env-vars` lists, less the two that carry the user's own settings. Inside a git hook
# these are set, and they would outrank -C, so git must not inherit them.
LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        "ALTERNATE_OBJECT_DIRECTORIES", "CONFIG", "OBJECT_DIRECTORY", "DIR", "WORK_TREE", "IMPLICIT_WORK_TREE",
        "GRAFT_FILE", "INDEX_FILE", "NO_REPLACE_OBJECTS", "REPLACE_REF_BASE", "PREFIX", "INTERNAL_SUPER_PREFIX",
        "SHALLOW_FILE", "COMMON_DIR", "NAMESPACE",
    )
)  # fmt: skip
_UNATTENDED_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "LC_ALL": "C",
}
_NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
_SETTINGS = ("gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false", "core.quotePath=false")
_NO_HOOKS = f"core.hooksPath={os.devnull}"
_LOGIN_IN_URL = re.compile(r"(?<=://)\S*@")

# Variables that one call adds to git's environment.
Environment = Mapping[str, str] | None


class GitError(DeskError):
    """A git command failed. `cause` is the line of its stderr that says why, with no login in it."""

    def __init__(self, verb: str, status: int, stderr: str) -> None:
        self.verb = verb
        self.status = status
        self.cause = _find_cause(verb, stderr) or f"exit {status}"
        super().__init__(f"git {verb} failed: {self.cause}")


class Git:
    """Runs git in one repository, which is never mistaken for a folder of the repository above it.

    `isolated` leaves out the user's configuration, and suits the desk's own repositories. Hooks are off
    unless `hooks` is set. It inherits none of the desk's secrets.
    """

    def __init__(self, path: Path, *, isolated: bool = False, hooks: bool = False) -> None:
        self.path = path
        self._isolated = isolated
        self._settings = _SETTINGS if hooks else (*_SETTINGS, _NO_HOOKS)

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Environment = None,
        ok: Collection[int] = (0,),
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a command to its end. Raises GitError unless the exit status is one of `ok`."""
        return wait_for_git(self.start(*args, env=env), args, stdin=stdin, ok=ok)

    def start(self, *args: str, env: Environment = None) -> "subprocess.Popen[bytes]":
        """Start a command with three pipes, in a session of its own: without a terminal, ssh cannot ask either."""
        inherited = {name: value for name, value in withheld.other_variables().items() if name not in LOCAL_VARIABLES}
        try:
            return subprocess.Popen(
                self.command_line(args),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=inherited | self.variables(env),
                start_new_session=True,
            )
        except FileNotFoundError:
            raise DeskError(NOT_INSTALLED) from None

    def command_line(self, args: Sequence[str]) -> list[str]:
        """Return the whole command that runs `git ARGS` in this repository."""
        words = ["git", "-C", str(self.path)]
        for setting in self._settings:
            words += ["-c", setting]
        if (self.path / "HEAD").is_file() and not (self.path / ".git").exists():
            # `explicit` guards against a bare repository that git comes upon. This one was named.
            words += ["-c", "safe.bareRepository=all"]
        return [*words, *args]

    def variables(self, extra: Environment) -> dict[str, str]:
        """Return the variables that a command gets on top of the inherited ones. `extra` has the last word."""
        variables = {**_UNATTENDED_VARIABLES, "GIT_CEILING_DIRECTORIES": str(self.path.resolve().parent)}
        if self._isolated:
            variables.update(_NO_USER_CONFIG)
        if extra:
            variables.update(extra)
        return variables

    def login(self, url: str | None, env: Environment = None) -> dict[str, str]:
        """Return `env` for a call to `url`, or to the default remote, with the secrets that a login may need.

        A credential helper or a proxy may read them. A remote on this machine gets none, since its hooks would.
        """
        assert _NO_HOOKS in self._settings
        given = dict(env or {})
        secrets = withheld.variables()
        if not secrets:
            return given
        rewritten = self.text("ls-remote", "--get-url", "--end-of-options", *([url] if url else []), env=env)
        is_local = rewritten.startswith("file://") or not is_url(rewritten)
        return given if is_local else secrets | given

    def text(self, *args: str, stdin: bytes = b"", env: Environment = None) -> str:
        """Return a command's output, without its last newline."""
        return decode_output(self.run(*args, stdin=stdin, env=env).stdout)

    def names(self, *args: str, env: Environment = None) -> list[str]:
        """Return the fields that a command prints when it is given -z."""
        return split_fields(self.text(*args, env=env))

    def holds(self, *args: str) -> bool:
        """Return the answer of a command that exits 0 for yes and 1 for no."""
        return self.run(*args, ok=(0, 1)).returncode == 0

    def commit(self, revision: str) -> str | None:
        """Return the id of the commit that `revision` names, or None if there is none."""
        result = self.run("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}", ok=(0, 1))
        return result.stdout.decode().strip() or None

    def setting(self, key: str) -> str | None:
        """Return the value of a key in git's configuration, or None if it is not set."""
        result = self.run("config", "--get", key, ok=(0, 1))
        return None if result.returncode else decode_output(result.stdout)


def is_url(address: str) -> bool:
    """Whether git takes a remote's address for a URL and not a path: it has a colon before any slash."""
    return ":" in address.partition("/")[0]


def decode_output(stdout: bytes) -> str:
    """Return git's output as text, without its last newline. Names that are not UTF-8 survive, as in `os`."""
    return os.fsdecode(stdout).removesuffix("\n")


def split_fields(output: str) -> list[str]:
    """Return the fields of output in which each field ends with a NUL."""
    return output.split("\0")[:-1]


def wait_for_git(
    process: "subprocess.Popen[bytes]", args: Sequence[str], *, stdin: bytes, ok: Collection[int] = (0,)
) -> subprocess.CompletedProcess[bytes]:
    """Feed a started `git ARGS` its input, and return its output.

    Raises GitError unless the exit status is one of `ok`. A command that takes too long is ended with all that it
    started, for which it must lead a session.
    """
    verb = args[0]
    with process:
        try:
            stdout, stderr = _communicate(process, stdin)
        except BaseException as error:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            if isinstance(error, subprocess.TimeoutExpired):
                why = "no answer before the run was stopped" if HALT.is_set() else f"no answer in {TIMEOUT_S} s"
                raise GitError(verb, -1, why) from None
            raise
    if process.returncode not in ok:
        raise GitError(verb, process.returncode, stderr.decode(errors="replace"))
    return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)


def _communicate(process: "subprocess.Popen[bytes]", stdin: bytes) -> tuple[bytes, bytes]:
    """Return stdout and stderr. Raises TimeoutExpired at the deadline, or soon after the run is told to stop.

    git is in a session of its own, so Ctrl-C does not reach one that waits for a silent remote.
    """
    if stdin:  # `communicate` would not send the rest of it on a second call.
        return process.communicate(stdin, timeout=TIMEOUT_S)
    deadline = time.monotonic() + TIMEOUT_S
    while True:
        try:
            return process.communicate(timeout=min(_GRACE_S, TIMEOUT_S))
        except subprocess.TimeoutExpired:
            if HALT.is_set() or time.monotonic() > deadline:
                raise


def _find_cause(verb: str, stderr: str) -> str:
    """Return the part of git's stderr that says why it failed, or "" if it printed nothing."""
    lines = _LOGIN_IN_URL.sub("", stderr).strip().splitlines()
    # That our GIT_ASKPASS failed is no cause: the line after it names the login that is missing.
    lines = [line for line in lines if "askpass response" not in line]
    if not lines:
        return ""
    refusals = [line for line in lines if line.startswith(("remote: ", " ! "))]
    if verb == "push" and refusals:  # Its own error only says that the push failed.
        return " ".join(" ".join(refusals).split())[:300]
    errors = [line for line in lines if line.startswith(("fatal:", "error:"))]
    cause = errors[0] if errors else lines[-1]
    if "Could not read from remote repository" in cause:  # ssh, or the server, gave the reason just before it.
        said_before = [line.strip() for line in lines[: lines.index(cause)] if line.removeprefix("remote:").strip("= ")]
        cause = said_before[-1] if said_before else cause
    return cause.removeprefix("fatal: ").removeprefix("error: ")
