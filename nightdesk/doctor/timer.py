"""Checks that a timer will start the night as the config now has it, and that its secrets are private."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from fleet.config.settings import Settings
from fleet.home import Home
from nightdesk import timer
from nightdesk.doctor.result import CheckResult
from nightdesk.doctor.workers import program_of
from nightdesk.timer import plan, systemd

_INSTALL = "Run `nightdesk schedule --install`."


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if _others_may_read(home.secrets):
        yield CheckResult("warn", f"Others may read {home.secrets}.", "Run `chmod 600` on it.")
    installed = timer.installed(home)
    if not installed:
        yield CheckResult("warn", "No timer is installed, so a night runs only when you start it.", _INSTALL)
        return
    wanted = plan.make(home, settings, installed.path)
    yield _check_installation(installed.kind, wanted, settings)
    for program in _programs_needed(settings):
        if shutil.which(program) and not shutil.which(program, path=installed.path):
            yield CheckResult("fail", f"{program} is not on the timer's PATH.", _INSTALL)
    if installed.kind == "systemd" and not systemd.lingers():
        yield CheckResult(
            "warn", "Linger is off, so the timer stops when you log out.", f"Run `{systemd.ENABLE_LINGER_COMMAND}`."
        )
    for warning in plan.clock_change_warnings(wanted):
        yield CheckResult("warn", warning, "Choose another time, then run `nightdesk schedule --install`.")


def _others_may_read(path: Path) -> bool:
    """Whether a file and every folder above it are open to others. The home is not, but a link may lead out of it."""
    real = path.resolve()
    if not real.exists() or not real.stat().st_mode & 0o044:
        return False
    return all(folder.stat().st_mode & 0o011 for folder in real.parents)


def _check_installation(name: str, wanted: plan.TimerPlan, settings: Settings) -> CheckResult:
    """Check that the timer's files are as `schedule --install` would write them now, and that it is running."""
    kind = timer.KINDS[name]
    files = kind.files(wanted)
    for path in files:
        if not path.exists():
            return CheckResult("fail", f"The {name} timer lacks {path}.", _INSTALL)
    if any(path.read_bytes() != text.encode() for path, text in files.items()):
        return CheckResult("warn", f"The {name} timer is out of date: the config or nightdesk has changed.", _INSTALL)
    if not kind.is_on(wanted):
        message = f"The {name} timer is installed, but not all of it is enabled and running."
        return CheckResult("fail", message, _INSTALL)
    return CheckResult("ok", f"{name} starts the night at {settings.night.at}.")


def _programs_needed(settings: Settings) -> list[str]:
    """Return the programs that a night starts: git, and each of its workers'."""
    programs = {program_of(worker) for worker in settings.workers.values() if worker.mode == "exec"}
    return sorted({"git", *programs})
