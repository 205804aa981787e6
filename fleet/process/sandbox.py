"""Running a job under bubblewrap, where it sees the system, its tools and its own folders, and nothing else."""

import os
import pwd
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.process import network, proxies, runner
from fleet.process.log import Log
from fleet.process.sandbox_mounts import Mounts
from fleet.process.sandbox_repositories import folders_of
from fleet.process.sandbox_support import ISOLATION_OPTIONS, KERNEL_MOUNTS, Support, find_support, makes_overlay
from fleet.process.sandbox_tools import SYSTEM_FOLDERS, ToolFinder
from fleet.process.system_secrets import private_settings

_SYSTEM_SECRETS = ("/etc/ssh", "/etc/ssl/private", "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-")
_TMP = Path("/tmp")
_FALLBACK_HOME = Path("/home/nightdesk")


class Sandbox:
    """Runs jobs in bubblewrap, or bare if the config says `sandbox: off`, or else not at all.

    `why_inactive` says why there is no sandbox, and `why_offline` why one that works has no internet.
    """

    def __init__(self, settings: Settings, desk_home: Path) -> None:
        self.is_off = settings.sandbox == "off"
        self._support = Support(why_not="the config says `sandbox: off`") if self.is_off else find_support()
        self.active = self._support.bwrap is not None
        self.why_inactive = "" if self.active else self._support.why_not
        self.why_offline = self._support.why_not if self.active else ""
        self.name = "bubblewrap" if self.active else "none"
        clones = [project.path for project in settings.projects] + [pack.path for pack in settings.packs]
        self._private_folders = [desk_home, *(Path(clone) for clone in clones if clone), *_user_homes()]
        urls = [project.url for project in settings.projects] + [pack.url for pack in settings.packs]
        self._repositories = [location for location in (*clones, *urls) if location]
        self._tool_finder = ToolFinder([*self._private_folders, _TMP])
        self._mounts_by_tools: dict[tuple[Path, ...], Mounts] = {}
        self._tools_lock = threading.Lock()

    @property
    def remedy(self) -> str:
        """What the owner can do about a sandbox that is missing, or has no internet."""
        if self.active:
            return self._support.cure
        return f"{self._support.cure}, or set `sandbox: off` to do without"

    def refusal(self) -> str | None:
        """Return why no program may start, or None if any may."""
        if self.active or self.is_off:
            return None
        return f"there is no sandbox ({self.why_inactive}), so no child or command is run: {self.remedy}"

    def shortfall(self) -> str | None:
        """Return what the sandbox lacks and how to mend that, or None if it is whole or not wanted."""
        if self.why_offline:
            return f"the sandbox has no internet ({self.why_offline}): {self.remedy}"
        return self.refusal()

    def has_overlay(self, parent: Path) -> bool:
        """Whether a job can be given an overlay of folders that lie in `parent`."""
        return self._support.bwrap is not None and makes_overlay(self._support.bwrap, parent)

    def reaches_nothing(self, job: runner.Job) -> bool:
        """Whether a job would have neither the internet nor any service of this machine."""
        if not self.why_offline:
            return False
        return not network.named_services(network.read_machine(), job.ports, job.owners_texts)

    def run(self, job: runner.Job, scratch: Path, log: Log, should_stop: Callable[[], bool]) -> runner.JobResult:
        """Run a job. Its HOME and /tmp are kept in `scratch`, so jobs that share one must not run at the same time."""
        refusal = self.refusal()
        if refusal:
            raise DeskError(refusal)
        bwrap = self._support.bwrap
        if not bwrap:
            return runner.run(job, log, should_stop)
        home = _choose_home(job)
        mounts = self._build_mounts(job, scratch, home).prepare() + _layer_arguments(job.caches)
        link = network.link_command(self._support.slirp, job.ports, job.owners_texts)
        wrapper = [*link, bwrap, *ISOLATION_OPTIONS, *KERNEL_MOUNTS, *mounts, "--chdir", str(job.cwd.resolve()), "--"]
        job = job._replace(env={**job.env, "HOME": str(home), "TMPDIR": str(_TMP)})
        return runner.run(job, log, should_stop, wrapper)

    def _build_mounts(self, job: runner.Job, scratch: Path, home: Path) -> Mounts:
        """Return all that a job sees. A later rule for a path overrides an earlier one."""
        mounts = self._shared_mounts(job).copy()
        mounts.hide(private_settings([*job.reads, *job.writes, *proxies.certificate_paths(job.env)]))
        mounts.replace(_TMP, scratch / "tmp")
        mounts.replace(home, home_in(scratch))
        if network.RESOLV_CONF.exists():
            network.write_resolv_conf(scratch / "resolv.conf")
            mounts.replace_file(network.RESOLV_CONF, scratch / "resolv.conf")
        mounts.read(job.reads)
        mounts.write(job.writes)
        return mounts

    def _shared_mounts(self, job: runner.Job) -> Mounts:
        """Return the mounts of the system and of the job's tools, which all jobs with the same tools share."""
        certificates = proxies.certificate_paths(job.env)
        # Following every link on a PATH costs more than starting the job, so one thread does it for all.
        with self._tools_lock:
            needed = [*self._tool_finder.needed_by(job), *certificates]
            # Leave out the try's own folders, so that all tries share one key.
            tools = tuple(path for path in needed if path not in job.reads)
            if tools not in self._mounts_by_tools:
                mounts = Mounts()
                mounts.read(tools)
                mounts.hide([*self._private_folders, *folders_of(self._repositories), *map(Path, _SYSTEM_SECRETS)])
                mounts.read([*SYSTEM_FOLDERS, Path("/etc/hosts")])
                self._mounts_by_tools[tools] = mounts
            return self._mounts_by_tools[tools]


def home_in(scratch: Path) -> Path:
    """Return the folder that a sandbox shows as HOME."""
    return scratch / "home"


def files_named(command: Iterable[str]) -> list[Path]:
    """Return the files that a command of the config names by absolute paths, as in `/a/b` or `--rules=/a/b`."""
    found = []
    for word in command:
        path = word if word.startswith("/") else word.partition("=")[2]
        if path.startswith("/") and os.path.isfile(path):  # noqa: PTH113 (Path's raises on a long word)
            found.append(Path(path))
    return found


def _layer_arguments(layer: runner.Layer | None) -> list[str]:
    if not layer:
        return []
    if not layer.lower:
        return ["--bind", str(layer.files), str(layer.seen_at)]
    return ["--overlay-src", str(layer.lower), "--overlay", str(layer.files), str(layer.work), str(layer.seen_at)]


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
