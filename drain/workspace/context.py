"""What every part of one run shares: a night's, or a single `finish` or `merge`."""

import math
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cached_property

from fleet import clock
from fleet.bugs import explain
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from fleet.process.sandbox import Sandbox
from gate.model.events import Outage
from gate.storage.batch import Gate


class Unavailable(DeskError):
    """An outage: the project, or else the named worker, cannot be used, through no fault of the entry."""

    def __init__(self, reason: str, worker: str | None = None, resets_at: datetime | None = None) -> None:
        super().__init__(reason)
        self.resets_at = resets_at
        self.worker = worker


class Unknown(DeskError):
    """A lens skipped what it was asked about. The skip is told already, and stops nothing else."""


class LostTry(DeskError):
    """An outage of one try alone: a cluster's worker went away with it, or sent back something unusable."""


class Stopped(DeskError):
    """The run is ending, and the work in hand was cut off."""


class RunContext:
    def __init__(self, home: Home, settings: Settings, say: Callable[[str], None] = lambda _: None) -> None:
        self.home = home
        self.settings = settings
        self.say = say
        self.gate = Gate(home)
        self.night = clock.night_of(clock.now())
        self.process: str | None = None
        self.deadline = math.inf
        self.until: datetime | None = None
        self.resting: dict[str, datetime] = {}
        self._lock = threading.Lock()
        self.signal: Callable[[], str | None] = lambda: None
        self.projects_out: set[str] = set()
        self.workers_out: set[str] = set()
        self.passed_checks: set[tuple[str, str]] = set()

    @cached_property
    def sandbox(self) -> Sandbox:
        return Sandbox(self.settings, self.home.root)

    def why_stop(self) -> str | None:
        if signal := self.signal():
            return f"the night was stopped by {signal}"
        return "the night ran out of time" if self.time_limit() else None

    def time_limit(self) -> str | None:
        """The key of the limit that has passed. Work is timed by a clock that stops in suspend; the morning is not."""
        if time.monotonic() > self.deadline:
            return "max_duration"
        return "until" if self.until and clock.now() >= self.until else None

    def complain(self, project: str, reason: str) -> None:
        """Of an outage that stops nothing else."""
        self.say(f"{project}: {reason}")
        self.gate.tell(Outage(reason=reason, project=project))

    def take_out(self, project: str, error: Exception) -> None:
        """Stop a project or a worker for the rest of the run, and say so once. A lost try stops neither."""
        if isinstance(error, LostTry):
            self.gate.tell(Outage(reason=str(error)))
            return
        worker = error.worker if isinstance(error, Unavailable) else None
        name, out = (worker, self.workers_out) if worker else (project, self.projects_out)
        with self._lock:
            if name in out or isinstance(error, Unknown) or self._rests(error):
                return
            out.add(name)
        reason = explain(error, self.home)
        self.say(f"{name}: {reason}")
        self.gate.tell(Outage(reason=reason, project=None if worker else project, worker=worker))

    def _rests(self, error: Exception) -> bool:
        """A worker waits for its quota once, where the config asks for that and the night is long enough."""
        patience = self.settings.night.wait_for_quota
        if not (isinstance(error, Unavailable) and error.worker and error.resets_at and patience):
            return False
        now = clock.now()
        if error.worker in self.resting:
            return self.resting[error.worker] > now
        longest = min(clock.seconds(patience), self.deadline - time.monotonic())
        if error.resets_at > min(filter(None, (now + timedelta(seconds=longest), self.until))):
            return False
        self.resting[error.worker] = error.resets_at
        self.say(f"{error.worker}: waiting for its quota until {error.resets_at.astimezone():%H:%M}")
        return True
