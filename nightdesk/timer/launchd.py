"""The timer as launchd agents, on macOS. Its public functions are those of the `Scheduler` protocol."""

import os
import plistlib
import shutil
import time
from pathlib import Path

from nightdesk.timer import commands, run_script
from nightdesk.timer.plan import TimerPlan

_ALL_JOBS = ("night", "deliver", "serve")
_UNLOAD_TIMEOUT_S = 25


def is_available() -> bool:
    return bool(shutil.which("launchctl"))


def files(plan: TimerPlan) -> dict[Path, str]:
    """Return the script that launchd runs, and a property list for each job."""
    script = run_script.path(plan)
    texts = {script: run_script.text(plan)}
    for job, trigger in _triggers(plan).items():
        agent = {"Label": _label(plan, job), "ProgramArguments": ["/bin/sh", str(script), job], **trigger}
        texts[_plist_path(plan, job)] = plistlib.dumps(agent).decode()
    return texts


def start(plan: TimerPlan) -> None:
    for job in _ALL_JOBS:
        _unload(plan, job)
        if job in _triggers(plan):
            commands.run_checked("launchctl", "enable", _service_target(plan, job))
            commands.run_checked("launchctl", "bootstrap", _domain(), str(_plist_path(plan, job)))
        else:
            _plist_path(plan, job).unlink(missing_ok=True)


def remove(plan: TimerPlan) -> bool:
    jobs = [job for job in _ALL_JOBS if _plist_path(plan, job).exists()]
    for job in jobs:
        _unload(plan, job)
        _plist_path(plan, job).unlink()
    run_script.path(plan).unlink(missing_ok=True)
    return bool(jobs)


def is_on(plan: TimerPlan) -> bool:
    return all(_is_loaded(plan, job) for job in _triggers(plan))


def _triggers(plan: TimerPlan) -> dict[str, dict[str, object]]:
    """Return, for each job of the plan, the keys of its property list that say when it starts."""
    triggers: dict[str, dict[str, object]] = {}
    for job, (hour, minute) in plan.daily_jobs.items():
        triggers[job] = {"StartCalendarInterval": {"Hour": hour, "Minute": minute}}
    if plan.serves_page:
        triggers["serve"] = {"KeepAlive": True, "ThrottleInterval": 30}
    return triggers


def _unload(plan: TimerPlan, job: str) -> None:
    if not _is_loaded(plan, job):
        return
    commands.run_checked("launchctl", "bootout", _service_target(plan, job))
    # A running job may outlive its bootout for a moment, and cannot be loaded again until it has gone.
    deadline = time.monotonic() + _UNLOAD_TIMEOUT_S
    while _is_loaded(plan, job) and time.monotonic() < deadline:
        time.sleep(0.2)


def _is_loaded(plan: TimerPlan, job: str) -> bool:
    return commands.run("launchctl", "print", _service_target(plan, job)).returncode == 0


def _label(plan: TimerPlan, job: str) -> str:
    return f"local.{plan.name}.{job}"


def _plist_path(plan: TimerPlan, job: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{_label(plan, job)}.plist"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _service_target(plan: TimerPlan, job: str) -> str:
    return f"{_domain()}/{_label(plan, job)}"
