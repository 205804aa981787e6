"""The loop of `work`: look for a stop request, claim, work outside the lock, else wait."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec import Struct

from drain.reviews import reconcile
from drain.tries.by_child import attempt
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet import clock
from fleet.bugs import explain
from fleet.config.settings import Settings
from fleet.errors import BadInput, suggest
from fleet.home import Home
from gate.model import roles
from gate.model.events import Outage, Outcome, Try
from gate.storage import liveness
from gate.verbs import tries
from gate.verbs.leases import Claim
from nightdesk.runtime import config, pauses, services
from nightdesk.runtime.lock import run_lock
from nightdesk.runtime.signals import caught_signals
from nightdesk.work import stopping
from nightdesk.work.merges import Merges
from nightdesk.work.taking import Taker

_NAP_S = 0.1
_STOP_POLL_S = 1

Ending = Literal["stop", "idle", "max_entries", "budget", "outage", "signal"]


class Bounds(NamedTuple):
    interval_s: float
    max_idle: int
    max_entries: int | None


class TrySummary(Struct):
    """`green` is a verify that passed before any work, and so proved nothing."""

    id: str
    outcome: Outcome | Literal["green"]
    detail: str


class WorkSummary(Struct):
    worker: str
    ended: Ending
    why: str
    tries: list[TrySummary]


class _DayShift(RunContext):
    def why_stop(self) -> str | None:
        return f"its worker was stopped by {signal}" if (signal := self.signal()) else None


def work(home: Home, name: str, bounds: Bounds, say: Callable[[str], None]) -> WorkSummary:
    settings = config.load(home)
    _require_runnable(settings, name)
    settings.night.wait_for_quota = None  # An outage ends the run.
    with (
        run_lock(home, f"`work --as {name}` is already running in this home", f"work.{name}"),
        caught_signals() as caught,
        liveness.register(home) as process,
        services.registered(home, f"work --as {name}") as started,
    ):
        context = _DayShift(home, settings, say)
        context.process, context.signal = process, lambda: next(iter(caught), None)
        run = _Run(context, name, bounds, started)
        ended, why = run.loop()
        stopping.confirm(
            context.gate, name
        )  # A request that came during the last entry is met, whatever ended the run.
        return WorkSummary(name, ended, why, run.tried)


def _require_runnable(settings: Settings, name: str) -> None:
    if not (worker := settings.workers.get(name)):
        raise BadInput(f"the config has no worker {name!r}; {suggest(name, list(settings.workers))}")
    if not (worker.command or worker.agent or worker.mode == "verify"):
        raise BadInput(f"{name} has nothing to run: give it a 'command', an 'agent' or 'mode: verify', or use `claim`")


class _Run:
    def __init__(self, context: RunContext, name: str, bounds: Bounds, started: services.Service) -> None:
        self.tried: list[TrySummary] = []
        self._context = context
        self._name = name
        self._bounds = bounds
        self._started = started
        self._complaint: str | None = None
        self._taker = Taker(context, name)
        self._merges = Merges(context)

    def loop(self) -> tuple[Ending, str]:
        context, idle = self._context, 0
        if refusal := context.sandbox.refusal():
            context.gate.tell(Outage(reason=refusal, worker=self._name))
            return "outage", refusal
        while True:
            context.night = clock.night_of(clock.now())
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
        if signal := self._context.signal():
            return "signal", f"it was stopped by {signal}"
        if self.tried and self.tried[-1].outcome == "outage":
            return "outage", self.tried[-1].detail
        if stopping.confirm(self._context.gate, self._name):
            return "stop", "it was asked to stop"
        if len(self.tried) == self._bounds.max_entries:
            return "max_entries", "it reached --max-entries"
        if self._taker.is_out_of_budget():
            return "budget", f"it has spent night.budget_usd for {self._context.night}"
        return None

    def _notice_changes(self) -> None:
        before, self._complaint = self._complaint, self._started.complaint(self._context.home)
        if self._complaint and self._complaint != before:
            self._context.say(self._complaint)

    def _claim(self) -> Claim | None:
        context = self._context
        paused = pauses.read(context.home).projects(context.settings, clock.now())
        self._merges.notice(paused)
        return None if context.signal() else self._taker.claim(paused)

    def _try(self, claim: Claim) -> None:
        entry = claim.entry_file.entry
        self._context.say(f"{entry.project}: {self._name} tries {entry.id}, {entry.title}")
        if ended := self._attempt(claim):
            tried = TrySummary(entry.id, ended.outcome, ended.detail)
        else:
            tried = TrySummary(entry.id, "green", "its verify passes before any work")
        if tried.outcome == "interrupted":
            self._taker.pass_over(entry.id)
        self.tried.append(tried)
        self._context.say(f"  {entry.id}: {tried.outcome}, {tried.detail}")

    def _attempt(self, claim: Claim) -> Try | None:
        """The base is synced after the claim, so that it holds all that the entry comes after."""
        context = self._context
        try:
            base = Base.sync(context.home, context.settings, context.settings.project(claim.entry_file.entry.project))
        except Exception as error:
            return self._give_back(claim, error)
        ended = attempt(context, base, claim)
        reconcile.conclude(context, base)
        return ended

    def _give_back(self, claim: Claim, error: Exception) -> Try:
        context, entry = self._context, claim.entry_file.entry
        if why := context.why_stop():
            ended = Try(night=context.night, worker=self._name, outcome="interrupted", detail=why)
        else:
            ended = Try(night=context.night, worker=self._name, outcome="outage", detail=explain(error, context.home))
            context.take_out(entry.project, error)
        with suppress(roles.Refused), context.gate.batch(roles.DESK._replace(token=claim.token), "record") as batch:
            tries.record(batch, entry.id, tries.TryResult(ended))
        return ended

    def _wait(self) -> None:
        """Until the next check, a signal, or a request to stop."""
        context, now = self._context, time.monotonic()
        end, look = now + self._bounds.interval_s, now + _STOP_POLL_S
        while (now := time.monotonic()) < end and not context.signal():
            if now >= look:
                look = now + _STOP_POLL_S
                if stopping.is_asked(context.gate, self._name):
                    return
            time.sleep(min(_NAP_S, end - now))
