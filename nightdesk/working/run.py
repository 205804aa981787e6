"""The loop of `work`: look for a stop request, claim, work outside the lock, else wait."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec import Struct

from drain import reconcile
from drain.attempt import attempt
from drain.base import Base
from drain.shift import Shift
from fleet import clock, config
from fleet.bugs import explain
from fleet.errors import BadInput, suggest
from fleet.home import Home
from fleet.settings import Settings
from gate import pulse, roles
from gate.events import Outage, Outcome, Try
from gate.verbs import tries
from gate.verbs.leases import Claim
from nightdesk import night, running
from nightdesk.timer import pauses
from nightdesk.working import stopping
from nightdesk.working.merges import Merges
from nightdesk.working.taking import Taker

_NAP_S = 0.1
_STOP_POLL_S = 1

Ending = Literal["stop", "idle", "max_entries", "budget", "outage", "signal"]


class Bounds(NamedTuple):
    interval_s: float
    max_idle: int
    max_entries: int | None


class Tried(Struct):
    """`green` is a verify that passed before any work, and so proved nothing."""

    id: str
    outcome: Outcome | Literal["green"]
    detail: str


class Summary(Struct):
    worker: str
    ended: Ending
    why: str
    tries: list[Tried]


class _DayShift(Shift):
    def why_stop(self) -> str | None:
        return f"its worker was stopped by {signal}" if (signal := self.signal()) else None


def work(home: Home, name: str, bounds: Bounds, say: Callable[[str], None]) -> Summary:
    settings = config.load(home)
    _require_runnable(settings, name)
    settings.night.wait_for_quota = None  # An outage ends the run.
    with (
        night.lock(home, f"`work --as {name}` is already running in this home", f"work.{name}"),
        night.signals() as caught,
        pulse.beat(home) as process,
        running.registered(home, f"work --as {name}") as started,
    ):
        shift = _DayShift(home, settings, say)
        shift.process, shift.signal = process, lambda: next(iter(caught), None)
        run = _Run(shift, name, bounds, started)
        ended, why = run.loop()
        stopping.confirm(shift.gate, name)  # A request that came during the last entry is met, whatever ended the run.
        return Summary(name, ended, why, run.tried)


def _require_runnable(settings: Settings, name: str) -> None:
    if not (worker := settings.workers.get(name)):
        raise BadInput(f"the config has no worker {name!r}; {suggest(name, list(settings.workers))}")
    if not (worker.command or worker.agent or worker.mode == "verify"):
        raise BadInput(f"{name} has nothing to run: give it a 'command', an 'agent' or 'mode: verify', or use `claim`")


class _Run:
    def __init__(self, shift: Shift, name: str, bounds: Bounds, started: running.Running) -> None:
        self.tried: list[Tried] = []
        self._shift = shift
        self._name = name
        self._bounds = bounds
        self._started = started
        self._complaint: str | None = None
        self._taker = Taker(shift, name)
        self._merges = Merges(shift)

    def loop(self) -> tuple[Ending, str]:
        shift, idle = self._shift, 0
        if refusal := shift.sandbox.refusal():
            shift.gate.tell(Outage(reason=refusal, worker=self._name))
            return "outage", refusal
        while True:
            shift.night = clock.night_of(clock.now())
            if ending := self._ending():
                return ending
            self._notice_changes()
            if claim := self._claim():
                idle = 0
                self._try(claim)
            elif (idle := idle + 1) >= self._bounds.max_idle:
                return self._ending() or ("idle", "there is nothing for it to take")
            else:
                self._wait()

    def _ending(self) -> tuple[Ending, str] | None:
        if signal := self._shift.signal():
            return "signal", f"it was stopped by {signal}"
        if self.tried and self.tried[-1].outcome == "outage":
            return "outage", self.tried[-1].detail
        if stopping.confirm(self._shift.gate, self._name):
            return "stop", "it was asked to stop"
        if len(self.tried) == self._bounds.max_entries:
            return "max_entries", "it reached --max-entries"
        if self._taker.is_out_of_budget():
            return "budget", f"it has spent night.budget_usd for {self._shift.night}"
        return None

    def _notice_changes(self) -> None:
        before, self._complaint = self._complaint, self._started.complaint(self._shift.home)
        if self._complaint and self._complaint != before:
            self._shift.say(self._complaint)

    def _claim(self) -> Claim | None:
        shift = self._shift
        paused = pauses.read(shift.home).projects(shift.settings, clock.now())
        self._merges.notice(paused)
        return None if shift.signal() else self._taker.claim(paused)

    def _try(self, claim: Claim) -> None:
        entry = claim.page.entry
        self._shift.say(f"{entry.project}: {self._name} tries {entry.id}, {entry.title}")
        if ended := self._attempt(claim):
            tried = Tried(entry.id, ended.outcome, ended.detail)
        else:
            tried = Tried(entry.id, "green", "its verify passes before any work")
        if tried.outcome == "interrupted":
            self._taker.pass_over(entry.id)
        self.tried.append(tried)
        self._shift.say(f"  {entry.id}: {tried.outcome}, {tried.detail}")

    def _attempt(self, claim: Claim) -> Try | None:
        """The base is synced after the claim, so that it holds all that the entry comes after."""
        shift = self._shift
        try:
            base = Base.sync(shift.home, shift.settings, shift.settings.project(claim.page.entry.project))
        except Exception as error:
            return self._give_back(claim, error)
        ended = attempt(shift, base, claim)
        reconcile.conclude(shift, base)
        return ended

    def _give_back(self, claim: Claim, error: Exception) -> Try:
        shift, entry = self._shift, claim.page.entry
        if why := shift.why_stop():
            ended = Try(night=shift.night, worker=self._name, outcome="interrupted", detail=why)
        else:
            ended = Try(night=shift.night, worker=self._name, outcome="outage", detail=explain(error, shift.home))
            shift.take_out(entry.project, error)
        with suppress(roles.Refused), shift.gate.batch(roles.DESK._replace(token=claim.token), "record") as batch:
            tries.record(batch, entry.id, tries.Verdict(ended))
        return ended

    def _wait(self) -> None:
        """Until the next check, a signal, or a request to stop."""
        shift, now = self._shift, time.monotonic()
        end, look = now + self._bounds.interval_s, now + _STOP_POLL_S
        while (now := time.monotonic()) < end and not shift.signal():
            if now >= look:
                look = now + _STOP_POLL_S
                if stopping.is_asked(shift.gate, self._name):
                    return
            time.sleep(min(_NAP_S, end - now))
