"""Running a job under bubblewrap, where it sees the system, its tools and its own folders, and nothing else."""

import os
import pwd
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.process import runner
from fleet.process.log import Log
from fleet.process.sandbox_mounts import Mounts
from fleet.process.sandbox_tools import SYSTEM_FOLDERS, ToolFinder

# The supervisor is process 1 in there: no job can kill it, and when it exits the kernel ends whatever is left.
_ISOLATION_OPTIONS = ("--unshare-all", "--share-net", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL")
_KERNEL_MOUNTS = ("--proc", "/proc", "--dev", "/dev")
_SYSTEM_SECRETS = ("/etc/ssh", "/etc/ssl/private", "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-")
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")
_TMP = Path("/tmp")
_FALLBACK_HOME = Path("/home/nightdesk")
_PROBE_TIMEOUT_S = 20


class Sandbox:
    """Runs jobs in bubblewrap where that works, and otherwise bare, if the config's `sandbox` allows it.

    `active` says whether there is a sandbox. `why_inactive` says why there is none, and is empty where there is one.
    """

    def __init__(self, settings: Settings, desk_home: Path) -> None:
        self.mode = settings.sandbox
        self._bwrap = None if self.mode == "off" else _find_bwrap()
        if self.mode == "off":
            self.why_inactive = "the config says `sandbox: off`"
        elif self._bwrap:
            self.why_inactive = _why_bwrap_fails(self._bwrap)
        else:
            self.why_inactive = "bwrap is not on PATH"
        self.active = not self.why_inactive
        self.name = "bubblewrap" if self.active else "none"
        clones = [project.path for project in settings.projects] + [pack.path for pack in settings.packs]
        self._private_folders = [desk_home, *(Path(clone) for clone in clones if clone), *_user_homes()]
        self._tool_finder = ToolFinder([*self._private_folders, _TMP])
        self._mounts_by_tools: dict[tuple[Path, ...], Mounts] = {}
        self._tools_lock = threading.Lock()

    @property
    def remedy(self) -> str:
        """Advice for the owner on a machine that has no working sandbox."""
        do_without = "set `sandbox: off` to run without one"
        if sys.platform != "linux":
            return f"bubblewrap needs Linux, so {do_without}"
        if self._bwrap:
            return f"let bwrap make user namespaces, or {do_without}"
        return f"install bubblewrap, or {do_without}"

    def refusal(self, *, agent: bool = False) -> str | None:
        """Return why a program, or with `agent` a coding agent, may not start. None if it may."""
        if self.active or self.mode == "off":
            return None
        if self.mode == "required":
            return f"nothing is run without the required sandbox: {self.remedy} ({self.why_inactive})"
        return f"an agent needs a sandbox: {self.remedy} ({self.why_inactive})" if agent else None

    def run(self, job: runner.Job, scratch: Path, log: Log, should_stop: Callable[[], bool]) -> runner.JobResult:
        """Run a job. Its HOME and /tmp are kept in `scratch`, so jobs that share one must not run at the same time."""
        refusal = self.refusal()
        if refusal:
            raise DeskError(refusal)
        if not (self.active and self._bwrap):
            return runner.run(job, log, should_stop)
        home = _choose_home(job)
        mounts = self._build_mounts(job, scratch, home).prepare()
        wrapper = [self._bwrap, *_ISOLATION_OPTIONS, *_KERNEL_MOUNTS, *mounts, "--chdir", str(job.cwd.resolve()), "--"]
        job = job._replace(env={**job.env, "HOME": str(home), "TMPDIR": str(_TMP)})
        return runner.run(job, log, should_stop, wrapper)

    def _build_mounts(self, job: runner.Job, scratch: Path, home: Path) -> Mounts:
        """Return all that a job sees. A later rule for a path overrides an earlier one."""
        mounts = self._shared_mounts(job).copy()
        mounts.replace(_TMP, scratch / "tmp")
        mounts.replace(home, scratch / "home")
        mounts.read(job.reads)
        mounts.write(job.writes)
        return mounts

    def _shared_mounts(self, job: runner.Job) -> Mounts:
        """Return the mounts of the system and of the job's tools, which all jobs with the same tools share."""
        certificates = [Path(job.env[name]) for name in _CERTIFICATE_VARIABLES if name in job.env]
        # Following every link on a PATH costs more than starting the job, so one thread does it for all.
        with self._tools_lock:
            needed = [*self._tool_finder.needed_by(job), *certificates]
            # Leave out the try's own folders, so that all tries share one key.
            tools = tuple(path for path in needed if path not in job.reads)
            if tools not in self._mounts_by_tools:
                mounts = Mounts()
                mounts.read(tools)
                mounts.hide([*self._private_folders, *map(Path, _SYSTEM_SECRETS)])
                mounts.read([*SYSTEM_FOLDERS, Path("/etc/resolv.conf"), Path("/etc/hosts")])
                self._mounts_by_tools[tools] = mounts
            return self._mounts_by_tools[tools]


def files_named(command: Iterable[str]) -> list[Path]:
    """Return the files that a command of the config names by absolute paths, as in `/a/b` or `--rules=/a/b`."""
    found = []
    for word in command:
        path = word if word.startswith("/") else word.partition("=")[2]
        if path.startswith("/") and os.path.isfile(path):  # noqa: PTH113 (Path's raises on a long word)
            found.append(Path(path))
    return found


def _choose_home(job: runner.Job) -> Path:
    """Return where the job's empty HOME is mounted: at its usual path, unless that would cover a folder it needs."""
    home = Path(job.env.get("HOME", ""))
    if not home.is_absolute() or home.resolve() in (Path("/"), _TMP, *SYSTEM_FOLDERS):
        return _FALLBACK_HOME
    return home


def _user_homes() -> list[Path]:
    """Return the user's home folder as $HOME gives it, and as their account does."""
    try:
        return [Path.home(), Path(pwd.getpwuid(os.getuid()).pw_dir)]
    except (KeyError, RuntimeError):  # A container's user may have no account.
        return [Path(os.environ.get("HOME", _FALLBACK_HOME))]


def _find_bwrap() -> str | None:
    found = shutil.which("bwrap")
    return str(Path(found).absolute()) if found else None


@cache
def _why_bwrap_fails(bwrap: str) -> str:
    """Try bwrap once, and return why it fails, or "" if it works.

    Being installed proves little: containers and AppArmor often forbid what it needs.
    """
    command = [bwrap, *_ISOLATION_OPTIONS, "--ro-bind", "/", "/", *_KERNEL_MOUNTS, "--", "/bin/sh", "-c", ":"]
    try:
        result = subprocess.run(
            command, input="", capture_output=True, errors="replace", timeout=_PROBE_TIMEOUT_S, check=False
        )
    except OSError as error:
        return f"bwrap does not run: {error.strerror}"
    except subprocess.TimeoutExpired:
        return "bwrap does not run: it hangs"
    if result.returncode == 0:
        return ""
    first_line = result.stderr.strip().partition("\n")[0]
    cause = first_line.removeprefix("bwrap: ") or f"exit {result.returncode}"
    return f"bwrap fails: {cause}"
