"""What every part of one run shares: a night's, or a single `finish` or `merge`."""

import math
import time
from collections.abc import Callable

from fleet import clock
from fleet.bugs import explain
from fleet.errors import DeskError
from fleet.home import Home
from fleet.settings import Settings
from gate.door import Gate
from gate.events import Outage


class Unavailable(DeskError):
    """An outage: the project, or else the named worker, cannot be used, through no fault of the entry."""

    def __init__(self, reason: str, worker: str | None = None) -> None:
        super().__init__(reason)
        self.worker = worker


class Unknown(DeskError):
    """A lens skipped what it was asked about. The skip is told already, and stops nothing else."""


class Stopped(DeskError):
    """The run is ending, and the work in hand was cut off."""


class Shift:
    def __init__(self, home: Home, settings: Settings, say: Callable[[str], None] = lambda _: None) -> None:
        self.home = home
        self.settings = settings
        self.say = say
        self.gate = Gate(home)
        self.night = clock.night_of(clock.now())
        self.process: str | None = None
        self.deadline = math.inf
        self.signal: Callable[[], str | None] = lambda: None
        self.projects_out: set[str] = set()
        self.workers_out: set[str] = set()
        self.passed_checks: set[tuple[str, str]] = set()

    def why_stop(self) -> str | None:
        if signal := self.signal():
            return f"the night was stopped by {signal}"
        return "the night ran out of time" if time.monotonic() > self.deadline else None

    def take_out(self, project: str, error: Exception) -> None:
        """Stop a project or a worker for the rest of the run, and say so once."""
        worker = error.worker if isinstance(error, Unavailable) else None
        name, out = (worker, self.workers_out) if worker else (project, self.projects_out)
        if name not in out and not isinstance(error, Unknown):
            out.add(name)
            reason = explain(error, self.home)
            self.say(f"{name}: {reason}")
            self.gate.tell(Outage(reason=reason, project=None if worker else project, worker=worker))
