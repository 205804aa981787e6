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
from fleet.process.sandbox_tools import SYSTEM, Tools

# The keeper is process 1 in there: no job can kill it, and when it exits the kernel ends whatever is left.
_APART = ("--unshare-all", "--share-net", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL")
_KERNEL = ("--proc", "/proc", "--dev", "/dev")
_SYSTEM_SECRETS = ("/etc/ssh", "/etc/ssl/private", "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")
_TMP = Path("/tmp")
_SPARE_HOME = Path("/home/nightdesk")
_PROBE_S = 20


class Sandbox:
    """`why` says why there is none, and is empty where there is one."""

    def __init__(self, settings: Settings, desk: Path) -> None:
        self.mode = settings.sandbox
        self._program = None if self.mode == "off" else shutil.which("bwrap")
        if self._program:
            self._program = str(Path(self._program).absolute())
            self.why = _probe(self._program)
        else:
            self.why = "the config says `sandbox: off`" if self.mode == "off" else "bwrap is not on PATH"
        self.active = not self.why
        self.name = "bubblewrap" if self.active else "none"
        clones = [project.path for project in settings.projects] + [pack.path for pack in settings.packs]
        self._private = [desk, *(Path(clone) for clone in clones if clone), *_user_homes()]
        self._fixed: dict[tuple[Path, ...], Mounts] = {}
        self._finding = threading.Lock()
        self._tools = Tools([*self._private, _TMP])

    @property
    def mend(self) -> str:
        off = "set `sandbox: off` to run without one"
        if sys.platform != "linux":
            return f"bubblewrap needs Linux, so {off}"
        return f"{'let bwrap make user namespaces' if self._program else 'install bubblewrap'}, or {off}"

    def refusal(self, *, agent: bool = False) -> str | None:
        """Why a program, or a coding agent, may not start."""
        if self.active or self.mode == "off":
            return None
        if self.mode == "required":
            return f"nothing is run without the required sandbox: {self.mend} ({self.why})"
        return f"an agent needs a sandbox: {self.mend} ({self.why})" if agent else None

    def run(self, job: runner.Job, scratch: Path, log: Log, should_stop: Callable[[], bool]) -> runner.Ended:
        """Jobs with the same `scratch` share a HOME and a /tmp, and must not run at the same time."""
        if refusal := self.refusal():
            raise DeskError(refusal)
        if not (self.active and self._program):
            return runner.run(job, log, should_stop)
        home = Path(job.env.get("HOME", ""))
        if not home.is_absolute() or home.resolve() in (Path("/"), _TMP, *SYSTEM):
            home = _SPARE_HOME
        mounts = self._mounts(job, scratch, home).prepare()
        wrapper = [self._program, *_APART, *_KERNEL, *mounts, "--chdir", str(job.cwd.resolve()), "--"]
        job = job._replace(env={**job.env, "HOME": str(home), "TMPDIR": str(_TMP)})
        return runner.run(job, log, should_stop, wrapper)

    def _mounts(self, job: runner.Job, scratch: Path, home: Path) -> Mounts:
        """Of two words on the same path, the later holds."""
        certificates = [Path(job.env[name]) for name in _CERTIFICATES if name in job.env]
        # Following every link on a PATH costs more than starting the job, so one thread does it for all.
        with self._finding:
            # A child's PATH starts with a folder of its own try, which would make every try's list a new one.
            needed = tuple(path for path in (*self._tools.needed_by(job), *certificates) if path not in job.reads)
            if needed not in self._fixed:
                fixed = Mounts()
                fixed.read(needed)
                fixed.hide([*self._private, *map(Path, _SYSTEM_SECRETS)])
                fixed.read([*SYSTEM, Path("/etc/resolv.conf"), Path("/etc/hosts")])
                self._fixed[needed] = fixed
        mounts = self._fixed[needed].copy()
        mounts.replace(_TMP, scratch / "tmp")
        mounts.replace(home, scratch / "home")
        mounts.read(job.reads)
        mounts.write(job.writes)
        return mounts


def files_named(command: Iterable[str]) -> list[Path]:
    """The files that a command of the config names by absolute paths, as in `/a/b` or `--rules=/a/b`."""
    words = (word if word.startswith("/") else word.partition("=")[2] for word in command)
    return [Path(word) for word in words if word.startswith("/") and os.path.isfile(word)]  # noqa: PTH113 (Path's raises on a long word)


def object_stores(git_dir: Path) -> list[Path]:
    """A repository's objects, and those that it borrows."""
    stores = [git_dir / "objects"]
    for store in stores:
        if (alternates := store / "info" / "alternates").is_file():
            lines = os.fsdecode(alternates.read_bytes()).split("\n")
            lent = (store / line for line in lines if line and not line.startswith("#"))
            stores += [path for path in lent if path.resolve() not in map(Path.resolve, stores)]
    return stores


def _user_homes() -> list[Path]:
    try:
        return [Path.home(), Path(pwd.getpwuid(os.getuid()).pw_dir)]
    except (KeyError, RuntimeError):  # A container's user may have no account.
        return [Path(os.environ.get("HOME", _SPARE_HOME))]


@cache
def _probe(program: str) -> str:
    """Being installed proves little: containers and AppArmor often forbid what it needs."""
    command = [program, *_APART, "--ro-bind", "/", "/", *_KERNEL, "--", "/bin/sh", "-c", ":"]
    try:
        ran = subprocess.run(command, input="", capture_output=True, errors="replace", timeout=_PROBE_S, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bwrap does not run: {error.strerror if isinstance(error, OSError) else 'it hangs'}"
    said = ran.stderr.strip().partition("\n")[0].removeprefix("bwrap: ")
    return f"bwrap fails: {said or f'exit {ran.returncode}'}" if ran.returncode else ""
