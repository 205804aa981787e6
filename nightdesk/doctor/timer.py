"""Whether a timer will start the night, as the config now has it."""

import shutil
from collections.abc import Iterator

from fleet.home import Home
from fleet.settings import Settings
from nightdesk import timer
from nightdesk.doctor.result import Result
from nightdesk.timer import plan, systemd

_INSTALL = "Run `nightdesk schedule --install`."


def check(home: Home, settings: Settings) -> Iterator[Result]:
    if home.secrets.exists() and home.secrets.stat().st_mode & 0o077:
        yield Result("warn", f"Others may read {home.secrets}.", "Run `chmod 600` on it.")
    if not (record := timer.installed(home)):
        yield Result("warn", "No timer is installed, so a night runs only when you start it.", _INSTALL)
        return
    wanted = plan.make(home, settings, record.path)
    yield _state(record.kind, wanted, settings)
    for program in _programs(settings):
        if shutil.which(program) and not shutil.which(program, path=record.path):
            yield Result("fail", f"{program} is not on the timer's PATH.", _INSTALL)
    if record.kind == "systemd" and not systemd.lingers():
        yield Result("warn", "Linger is off, so the timer stops when you log out.", f"Run `{systemd.LINGER}`.")
    for warning in plan.gaps(wanted):
        yield Result("warn", warning, "Choose another time, then run `nightdesk schedule --install`.")


def _state(name: str, wanted: plan.Plan, settings: Settings) -> Result:
    kind = timer.KINDS[name]
    files = kind.files(wanted)
    if missing := next((path for path in files if not path.exists()), None):
        return Result("fail", f"The {name} timer lacks {missing}.", _INSTALL)
    if any(path.read_bytes() != text.encode() for path, text in files.items()):
        return Result("warn", f"The {name} timer is out of date: the config or nightdesk has changed.", _INSTALL)
    if not kind.is_on(wanted):
        return Result("fail", f"The {name} timer is installed, but not all of it is enabled and running.", _INSTALL)
    return Result("ok", f"{name} starts the night at {settings.night.at}.")


def _programs(settings: Settings) -> list[str]:
    workers = (worker for worker in settings.workers.values() if worker.mode == "exec")
    return sorted({"git", *(worker.command[0] if worker.command else str(worker.agent) for worker in workers)})
