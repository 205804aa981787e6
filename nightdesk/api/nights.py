"""What became of each night since the first: it finished, runs, was cut short, was paused or was missed."""

import re
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from fleet import clock
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import NightClosed, NightOpened, Window
from gate.storage import trace
from nightdesk.runtime import config, pauses
from nightdesk.runtime.lock import running_night

NightState = Literal["finished", "running", "cut_short", "paused", "missed"]

_MISSED_AFTER = timedelta(hours=2)
_OPENING_OR_CLOSING = re.compile(rb'"night_(?:opened|closed)"')
_FILES_REMEMBERED = 4096


class _LastRun(NamedTuple):
    """How the last run of a night ended, and the trace's file that says so."""

    state: NightState
    path: Path


class Calendar:
    """A home's nights. It reads the trace from its newest file back, and only as far as it is asked."""

    def __init__(self, home: Home) -> None:
        self.running = running_night(home)
        self._paths = trace.paths(home.traces)
        self._unread_paths = list(self._paths)
        self._last_runs: dict[str, _LastRun] = {}
        self._settings: Settings | None
        try:
            self._settings = config.load(home)
            self._pauses = pauses.read(home)
        except DeskError:
            self._settings = None

    @cached_property
    def nights(self) -> list[str]:
        """Every night from the first that ran to the last that was due, and any that ran since. The newest is first."""
        first = next((min(runs) for runs in map(_read_runs, self._paths) if runs), None)
        if first is None:
            return []
        last_due = self._last_due_night(clock.now())
        days = (last_due - date.fromisoformat(first)).days + 1
        due = {str(last_due - timedelta(days=back)) for back in range(days)}
        self._read_back_to(str(last_due))
        return sorted(due | self._last_runs.keys(), reverse=True)

    def state_of(self, night: str) -> NightState:
        if night == self.running:
            return "running"
        self._read_back_to(night)
        if night in self._last_runs:
            return self._last_runs[night].state
        settings = self._settings
        was_paused = settings and self._pauses.is_holiday(settings, clock.hour_of(night, settings.night.at))
        return "paused" if was_paused else "missed"

    def window_of(self, night: str) -> Window | None:
        """Return the events of a night's note, or None if it has no note: it never ran, or has not yet ended."""
        self._read_back_to(night)
        last_run = self._last_runs.get(night)
        if last_run is None:
            return None
        paths = [path for path in self._paths if path.name <= last_run.path.name]
        return trace.read_window_in(paths, night, closed_only=night == self.running)

    def missed_lately(self) -> list[str]:
        """Return the nights that were missed since the last that ran or was paused, the newest first."""
        missed = []
        tonight = clock.night_of(clock.now())
        for night in self.nights:
            if self.state_of(night) == "missed":
                missed.append(night)
            elif night <= tonight:  # A later one ran under a wrong clock.
                break
        return missed

    def _read_back_to(self, night: str) -> None:
        """Read each file that may hold a run of this night. A run is in the file of its night, or in a later one."""
        while self._unread_paths and self._unread_paths[-1].stem >= night:
            path = self._unread_paths.pop()
            for name, state in _read_runs(path).items():
                self._last_runs.setdefault(name, _LastRun(state, path))

    def _last_due_night(self, now: datetime) -> date:
        """Return the last night whose time is well past. With no config to give the time, tonight's never is."""
        night = clock.night_of(now - _MISSED_AFTER)
        is_past = self._settings and clock.hour_of(night, self._settings.night.at) + _MISSED_AFTER <= now
        return date.fromisoformat(night) - timedelta(days=0 if is_past else 1)


def _read_runs(path: Path) -> dict[str, NightState]:
    """Return how each night's last run in this file ended. The file is read again only once it has changed."""
    stat = path.stat()
    return _read_unchanged_runs(path, (stat.st_size, stat.st_mtime_ns))


@lru_cache(maxsize=_FILES_REMEMBERED)
def _read_unchanged_runs(path: Path, _version: tuple[int, int]) -> dict[str, NightState]:
    states: dict[str, NightState] = {}
    is_holiday = False
    for event in trace.matching([path], _OPENING_OR_CLOSING):
        if isinstance(event, NightOpened):
            states[event.night] = "cut_short"  # unless it closes
            is_holiday = event.holiday
        elif isinstance(event, NightClosed) and event.failure:
            states[event.night] = "cut_short"
        elif isinstance(event, NightClosed):
            states[event.night] = "paused" if is_holiday else "finished"
    return states
