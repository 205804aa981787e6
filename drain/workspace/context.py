"""What every part of one run shares. A run is a night, a `work` process, or a single `finish` or merge."""

import math
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from drain.workspace.errors import CannotJudge, LostTry, Unavailable, UnfitContract
from drain.workspace.orders import Orders
from fleet import clock
from fleet.bugs import explain
from fleet.config.settings import Settings
from fleet.home import Home
from fleet.process.sandbox import Sandbox
from gate.model.events import Outage
from gate.storage.batch import Gate


class RunContext:
    """A run's home, settings and gate, when it must stop, and which projects and workers have failed in it."""

    def __init__(self, home: Home, settings: Settings, say: Callable[[str], None] = lambda _: None) -> None:
        self.home = home
        self.settings = settings
        self.orders = Orders(settings)  # A run that lasts replaces these with orders that follow the home's files.
        self.say = say  # prints a line of progress
        self.gate = Gate(home)
        self.night = clock.night_of(clock.now())
        self.process: str | None = None  # the name that this process's leases carry
        self.signals: list[str] = []  # the names of those caught so far
        self.deadline = math.inf  # `night.max_duration`, on the monotonic clock
        self.until: datetime | None = None  # `night.until`
        self.failed_projects: set[str] = set()
        self.failed_workers: set[str] = set()
        self.quota_resets: dict[str, datetime] = {}  # by worker, for those that wait for their quota
        self.base_checks: dict[str, tuple[str, Any]] = {}  # by project: a commit of the base, and `check`'s run on it
        self.told_gaps: set[tuple[str, str]] = set()  # each project with what its checkouts were said to lack
        self._lock = threading.Lock()

    @cached_property
    def sandbox(self) -> Sandbox:
        return Sandbox(self.settings, self.home.root)

    def signal(self) -> str | None:
        """Return the name of the first signal that asked the run to stop."""
        return self.signals[0] if self.signals else None

    def why_stop(self) -> str | None:
        """Return why the work in hand must end now, or None if it may go on."""
        if self.signals:
            return f"the night was stopped by {self.signal()}"
        return "the night ran out of time" if self.passed_time_limit() else None

    def passed_time_limit(self) -> str | None:
        """Return the config key of the time limit that has passed.

        `max_duration` is kept by a clock that stops while the machine sleeps, and `until` by the wall clock.
        """
        if time.monotonic() > self.deadline:
            return "max_duration"
        if self.until and clock.now() >= self.until:
            return "until"
        return None

    def seconds_left(self) -> float:
        """Return the time until the nearer of the night's two limits."""
        seconds = self.deadline - time.monotonic()
        return min(seconds, (self.until - clock.now()).total_seconds()) if self.until else seconds

    def report_outage(self, project: str, reason: str, cure: str = "") -> None:
        """Print and record an outage that stops nothing else."""
        self.say(f"{project}: {reason}")
        self.gate.record_events(Outage(reason=reason, project=project, cure=cure))

    def stop_using(self, project: str, error: Exception) -> None:
        """Leave the project, or the worker that `error` names, out of the rest of the run, and report that once.

        A lost try and a contract that cannot be judged stop neither.
        """
        if isinstance(error, UnfitContract):
            self.gate.record_events(Outage(reason=str(error), project=project))
        if isinstance(error, CannotJudge):
            return
        if isinstance(error, LostTry):
            self.gate.record_events(Outage(reason=str(error)))
            return
        worker = error.worker if isinstance(error, Unavailable) else None
        name = worker or project
        failed = self.failed_workers if worker else self.failed_projects
        with self._lock:
            if name in failed or self._waits_for_quota(error):
                return
            failed.add(name)
        reason = explain(error, self.home)
        self.say(f"{name}: {reason}")
        cure = error.cure if isinstance(error, Unavailable) else ""
        self.gate.record_events(Outage(reason=reason, project=None if worker else project, worker=worker, cure=cure))

    def _waits_for_quota(self, error: Exception) -> bool:
        """Let a worker wait for its quota, if the config asks for that and the night is long enough. It waits once."""
        longest_wait = self.settings.night.wait_for_quota
        if not (isinstance(error, Unavailable) and error.worker and error.resets_at and longest_wait):
            return False
        now = clock.now()
        if error.worker in self.quota_resets:
            return self.quota_resets[error.worker] > now
        seconds = min(clock.seconds(longest_wait), self.deadline - time.monotonic())
        if error.resets_at > now + timedelta(seconds=seconds):
            return False
        if self.until and error.resets_at > self.until:
            return False
        self.quota_resets[error.worker] = error.resets_at
        self.say(f"{error.worker}: waiting for its quota until {error.resets_at.astimezone():%H:%M}")
        return True
