"""What a timer runs and when, in terms that every scheduler shares."""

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

# The arguments of `nightdesk` for each job. Installed timers hold them, so they must go on working.
JOBS = {
    "night": ("night", "--scheduled"),
    "failed": ("deliver", "--failed"),
    "deliver": ("deliver",),
    "serve": ("serve",),
}
_GRACE_S = 3600
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


class TimerPlan(NamedTuple):
    """Everything that a scheduler needs to write a home's timer."""

    name: str  # of the units, agents or crontab lines
    home: Path
    python: str
    path: str  # the jobs' PATH
    daily_jobs: dict[str, tuple[int, int]]  # the hour and minute at which each starts
    serves_page: bool
    timeout_s: int
    folder: Path  # for the script that cron and launchd run

    def command(self, job: str) -> list[str]:
        """Return the command line of one of JOBS."""
        return [self.python, "-P", "-m", "nightdesk", "--home", str(self.home), *JOBS[job]]


def make(home: Home, settings: Settings, path: str | None = None) -> TimerPlan:
    """Return the plan that the settings ask for. `path` is the jobs' PATH, by default this process's."""
    path = path or _current_search_path()
    for text in (str(home.root), sys.executable, path):
        if not text.isprintable():
            raise BadInput(f"a timer cannot name {text!r}, which holds a character that is not printable")
    times = {"night": settings.night.at, "deliver": settings.notify_at}
    return TimerPlan(
        name=_timer_name(home),
        home=home.root,
        python=sys.executable,
        path=path,
        daily_jobs={job: _hour_and_minute(time) for job, time in times.items() if time},
        serves_page=bool(settings.page.url),
        timeout_s=timeout_s(settings),
        folder=home.timer,
    )


def timeout_s(settings: Settings) -> int:
    """Return the seconds after which a night counts as hung."""
    return int(clock.seconds(settings.night.max_duration)) + _GRACE_S


def clock_change_warnings(plan: TimerPlan) -> list[str]:
    """Return a warning for each start time that the local clock will jump over within a year."""
    today = clock.now().replace(tzinfo=None)
    warnings = []
    for hour, minute in plan.daily_jobs.values():
        for days in range(367):
            moment = today.replace(hour=hour, minute=minute) + timedelta(days=days)
            # A local time that does not exist comes back from a timestamp as another time.
            if datetime.fromtimestamp(moment.timestamp()) != moment:  # noqa: DTZ006 (the local clock is the point)
                warnings.append(f"The clocks skip {moment:%H:%M on %Y-%m-%d}, so the timer may not fire that day.")
    return warnings


def _hour_and_minute(time: str) -> tuple[int, int]:
    hour, minute = time.split(":")
    return int(hour), int(minute)


def _timer_name(home: Home) -> str:
    """Return "nightdesk" for the default home. Any other gets a suffix, so that each home has a timer of its own."""
    root = home.root.resolve()
    if root == platformdirs.user_data_path("nightdesk").resolve():
        return "nightdesk"
    return f"nightdesk-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"


def _current_search_path() -> str:
    """Return this process's PATH and then the system's folders, without relative or repeated ones."""
    folders = [folder for folder in [*os.get_exec_path(), *_SYSTEM_PATH] if Path(folder).is_absolute()]
    return os.pathsep.join(dict.fromkeys(folders))
