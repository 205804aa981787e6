"""The timer as launchd agents."""

import os
import plistlib
import shutil
import time
from pathlib import Path

from nightdesk.timer import script
from nightdesk.timer.plan import TimerPlan
from nightdesk.timer.programs import ask, do

_JOBS = ("night", "deliver", "serve")
_UNLOAD_S = 25


def is_here() -> bool:
    return bool(shutil.which("launchctl"))


def files(plan: TimerPlan) -> dict[Path, str]:
    written = {script.path(plan): script.text(plan)}
    for job, start in _starts(plan).items():
        agent = {"Label": _label(plan, job), "ProgramArguments": ["/bin/sh", str(script.path(plan)), job], **start}
        written[_plist(plan, job)] = plistlib.dumps(agent).decode()
    return written


def start(plan: TimerPlan) -> None:
    for job in _JOBS:
        _unload(plan, job)
        if job in _starts(plan):
            do("launchctl", "enable", _target(plan, job))
            do("launchctl", "bootstrap", _domain(), str(_plist(plan, job)))
        else:
            _plist(plan, job).unlink(missing_ok=True)


def remove(plan: TimerPlan) -> bool:
    jobs = [job for job in _JOBS if _plist(plan, job).exists()]
    for job in jobs:
        _unload(plan, job)
        _plist(plan, job).unlink()
    script.path(plan).unlink(missing_ok=True)
    return bool(jobs)


def is_on(plan: TimerPlan) -> bool:
    return all(_is_loaded(plan, job) for job in _starts(plan))


def _starts(plan: TimerPlan) -> dict[str, dict[str, object]]:
    starts: dict[str, dict[str, object]] = {
        job: {"StartCalendarInterval": {"Hour": hour, "Minute": minute}} for job, (hour, minute) in plan.hours.items()
    }
    if plan.serves:
        starts["serve"] = {"KeepAlive": True, "ThrottleInterval": 30}
    return starts


def _unload(plan: TimerPlan, job: str) -> None:
    if _is_loaded(plan, job):
        do("launchctl", "bootout", _target(plan, job))
        # A running job may outlive its bootout for a moment, and cannot be loaded again until it has gone.
        deadline = time.monotonic() + _UNLOAD_S
        while _is_loaded(plan, job) and time.monotonic() < deadline:
            time.sleep(0.2)


def _is_loaded(plan: TimerPlan, job: str) -> bool:
    return not ask("launchctl", "print", _target(plan, job)).returncode


def _label(plan: TimerPlan, job: str) -> str:
    return f"local.{plan.name}.{job}"


def _plist(plan: TimerPlan, job: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{_label(plan, job)}.plist"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _target(plan: TimerPlan, job: str) -> str:
    return f"{_domain()}/{_label(plan, job)}"
