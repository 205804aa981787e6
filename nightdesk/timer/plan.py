"""What a timer is to run and when, whichever program keeps it."""

import hashlib
import os
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import platformdirs

from fleet import clock
from fleet.config.settings import Settings
from fleet.errors import BadInput
from fleet.home import Home

JOBS = {
    "night": ("night", "--scheduled"),
    "failed": ("deliver", "--failed"),
    "deliver": ("deliver",),
    "serve": ("serve",),
}
_GRACE_S = 3600
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


class TimerPlan(NamedTuple):
    """`hours` has the jobs that start daily, each with its hour and minute. `folder` is where the script lies."""

    name: str
    home: Path
    python: str
    path: str
    hours: dict[str, tuple[int, int]]
    serves: bool
    timeout_s: int
    folder: Path

    def command(self, job: str) -> list[str]:
        return [self.python, "-P", "-m", "nightdesk", "--home", str(self.home), *JOBS[job]]


def make(home: Home, settings: Settings, path: str | None = None) -> TimerPlan:
    """`path` is the jobs' PATH, by default this process's."""
    path = path or _search_path()
    for text in (str(home.root), sys.executable, path):
        if not text.isprintable():
            raise BadInput(f"a timer cannot name {text!r}, which holds a character that is not printable")
    hours = {"night": settings.night.at, "deliver": settings.notify_at}
    daily = {job: (int(hour[:-3]), int(hour[-2:])) for job, hour in hours.items() if hour}
    serves = bool(settings.page.url)
    return TimerPlan(name_for(home), home.root, sys.executable, path, daily, serves, timeout_s(settings), home.timer)


def name_for(home: Home) -> str:
    """Each home has a timer of its own."""
    root = home.root.resolve()
    if root == platformdirs.user_data_path("nightdesk").resolve():
        return "nightdesk"
    return f"nightdesk-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"


def timeout_s(settings: Settings) -> int:
    """A night that outlasts this is hung."""
    return int(clock.seconds(settings.night.max_duration)) + _GRACE_S


def gaps(plan: TimerPlan) -> list[str]:
    """A warning for each hour that the local clock will jump over within a year."""
    today, warnings = clock.now().replace(tzinfo=None), []
    for hour, minute in plan.hours.values():
        for days in range(367):
            moment = today.replace(hour=hour, minute=minute) + timedelta(days=days)
            if datetime.fromtimestamp(moment.timestamp()) != moment:  # noqa: DTZ006 (the local clock is the point)
                warnings.append(f"The clocks skip {moment:%H:%M on %Y-%m-%d}, so the timer may not fire that day.")
    return warnings


def _search_path() -> str:
    folders = (folder for folder in [*os.get_exec_path(), *_SYSTEM_PATH] if Path(folder).is_absolute())
    return os.pathsep.join(dict.fromkeys(folders))
