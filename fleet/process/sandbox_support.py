"""Whether this machine can make a sandbox, and the cure if it cannot."""

import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fleet.process import network

# The supervisor is process 1 in there: no job can kill it, and when it exits the kernel ends whatever is left.
ISOLATION_OPTIONS = ("--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL")
KERNEL_MOUNTS = ("--proc", "/proc", "--dev", "/dev")

_PROBE_TIMEOUT_S = 30
_INSTALLERS = {
    "debian": "sudo apt install",
    "ubuntu": "sudo apt install",
    "fedora": "sudo dnf install",
    "rhel": "sudo dnf install",
    "arch": "sudo pacman -S",
    "suse": "sudo zypper install",
    "alpine": "sudo apk add",
}
_CONTAINER_SIGNS = (Path("/.dockerenv"), Path("/run/.containerenv"))
_KERNEL_SETTINGS = Path("/proc/sys")


class Support(NamedTuple):
    """The programs that work here. Where one is None, `why_not` says why, and `cure` what the owner can do."""

    bwrap: str | None = None
    slirp: str | None = None
    why_not: str = ""
    cure: str = ""


def find_support() -> Support:
    if sys.platform != "linux":
        return Support(why_not="bubblewrap needs Linux", cure="run nightdesk in a Linux virtual machine")
    return _try_programs(_find("bwrap"), _find("slirp4netns"))


def _find(program: str) -> str | None:
    found = shutil.which(program)
    return str(Path(found).absolute()) if found else None


@cache
def _try_programs(bwrap: str | None, slirp: str | None) -> Support:
    """Start a sandbox once. Being installed proves little: containers and AppArmor often forbid what it needs."""
    if not bwrap:
        return Support(why_not="bwrap is not on PATH", cure=_install("bubblewrap slirp4netns"))
    why_offline = _why_fails(bwrap, slirp) if slirp else "slirp4netns is not on PATH"
    if not why_offline:
        return Support(bwrap, slirp)
    why_not = _why_fails(bwrap, None)
    if why_not:
        return Support(why_not=why_not, cure=_cure_for_bwrap(bwrap))
    cure = "let your user open /dev/net/tun, which `sudo modprobe tun` makes" if slirp else _install("slirp4netns")
    return Support(bwrap, None, why_offline, cure)


def _why_fails(bwrap: str, slirp: str | None) -> str:
    """Return why a sandbox cannot be made with these programs, or "" if it can."""
    sandbox = [bwrap, *ISOLATION_OPTIONS, "--ro-bind", "/", "/", *KERNEL_MOUNTS, "--", "/bin/sh", "-c", ":"]
    command = [*network.link_command(slirp), *sandbox]
    try:
        result = subprocess.run(
            command, input="", capture_output=True, errors="replace", timeout=_PROBE_TIMEOUT_S, check=False
        )
    except subprocess.TimeoutExpired:
        return "bwrap hangs"
    if result.returncode == 0:
        return ""
    first_line = result.stderr.strip().partition("\n")[0]
    return first_line.replace("bwrap: ", "bwrap fails: ", 1) or f"bwrap fails: exit {result.returncode}"


@cache
def makes_overlay(bwrap: str, parent: Path) -> bool:
    """Whether bwrap can make an overlay of folders in `parent`. That takes 0.11, and a file system that allows it."""
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        lower, upper, work = (tempfile.mkdtemp(dir=folder) for _ in range(3))
        mounts = ["--ro-bind", "/", "/", "--overlay-src", lower, "--overlay", upper, work, lower]
        command = [bwrap, *ISOLATION_OPTIONS, *mounts, "--", "/bin/sh", "-c", ': > "$0/file"', lower]
        try:
            return subprocess.run(command, capture_output=True, timeout=_PROBE_TIMEOUT_S, check=False).returncode == 0
        except subprocess.TimeoutExpired:
            return False


def _install(packages: str) -> str:
    """Return how to install packages on this system."""
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        for name in [release["ID"], *release.get("ID_LIKE", "").split()]:
            if name in _INSTALLERS:
                return f"run `{_INSTALLERS[name]} {packages}`"
    return f"install {' and '.join(packages.split())}"


def _cure_for_bwrap(bwrap: str) -> str:
    """Return how to lift what keeps an installed bwrap from making its namespaces."""
    if any(sign.exists() for sign in _CONTAINER_SIGNS):
        unconfined = " ".join(f"--security-opt {name}=unconfined" for name in ("seccomp", "apparmor", "systempaths"))
        return f"start this container with `{unconfined} --device /dev/net/tun`"
    if _kernel_setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        profile = f"abi <abi/4.0>, profile bwrap {Path(bwrap).resolve()} flags=(unconfined) {{ userns, }}"
        return f"put `{profile}` in /etc/apparmor.d/bwrap, and run `sudo systemctl reload apparmor`"
    for name, value in (("kernel.unprivileged_userns_clone", 1), ("user.max_user_namespaces", 15000)):
        if _kernel_setting(name) == "0":
            return f"put `{name}={value}` in /etc/sysctl.d/bwrap.conf, and run `sudo sysctl --system`"
    return "let bwrap make user namespaces, without setuid"


def _kernel_setting(name: str) -> str | None:
    with suppress(OSError):
        return _KERNEL_SETTINGS.joinpath(*name.split(".")).read_text().strip()
    return None
