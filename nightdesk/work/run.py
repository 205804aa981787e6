"""The loop of `work`: look for a request to stop, claim an entry, try it, and otherwise wait."""

import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct

from drain.reviews import reconcile
from drain.tries.by_child import try_by_child
from drain.tries.fresh_base import base_for
from drain.workspace.context import RunContext
from fleet import clock
from fleet.config.settings import Settings
from fleet.errors import BadInput, suggest
from fleet.home import Home
from gate.model.events import Outage, Outcome, Try, verdict_of
from gate.storage import liveness
from gate.verbs.leases import ClaimedEntry
from nightdesk.runtime import config, orders, services
from nightdesk.runtime.lock import run_lock
from nightdesk.runtime.signals import caught_signals
from nightdesk.work import stopping
from nightdesk.work.claiming import Claimer
from nightdesk.work.merges import MergeWatcher

_SIGNAL_POLL_S = 0.1
_STOP_POLL_S = 1
EndedBy = Literal["stop", "idle", "max_entries", "budget", "outage", "signal"]


class Bounds(NamedTuple):
    """How long `work` goes on: it looks every `interval_s`, and ends after `max_idle` empty looks or `max_entries`."""

    interval_s: float
    max_idle: int
    max_entries: int | None


class TrySummary(Struct):
    """One try, as `work --json` prints it. `green` is a verify that passed on the base, and proved nothing."""

    id: str
    outcome: Outcome | Literal["green"]
    detail: str
    flags: list[str] = []

    @property
    def verdict(self) -> str:
        return self.outcome if self.outcome == "green" else verdict_of(self.outcome, self.flags)


class WorkSummary(Struct):
    """`work --json` prints this, so it is public."""

    worker: str
    ended: EndedBy
    why: str
    tries: list[TrySummary]


class _DayContext(RunContext):
    """The context of a `work` process, which the night's time limits do not stop."""

    def why_stop(self) -> str | None:
        return f"its worker was stopped by {self.signal()}" if self.signals else None


def work(home: Home, name: str, bounds: Bounds, say: Callable[[str], None]) -> WorkSummary:
    """Try entries as the worker `name`, until one of the reasons in `EndedBy` ends that."""
    settings = config.load(home)
    _require_runnable(settings, name)
    settings.night.wait_for_quota = None  # An outage ends the run.
    with (
        run_lock(home, f"`work --as {name}` is already running in this home", f"work.{name}"),
        caught_signals() as signals,
        liveness.register(home) as process,
        services.listed_as_running(home, f"work --as {name}") as service,
    ):
        context = _DayContext(home, settings, say)
        context.orders = orders.watch(home, settings)
        context.process = process
        context.signals = signals
        loop = _WorkLoop(context, name, bounds, service)
        ended_by, why = loop.run()
        stopping.confirm(context.gate, name)  # A request that came during the last try is met, whatever ended the run.
        return WorkSummary(name, ended_by, why, loop.tries)


def _require_runnable(settings: Settings, name: str) -> None:
    worker = settings.workers.get(name)
    if not worker:
        raise BadInput(f"the config has no worker {name!r}; {suggest(name, list(settings.workers))}")
    if not (worker.command or worker.agent or worker.mode == "verify"):
        raise BadInput(f"{name} has nothing to run: give it a 'command', an 'agent' or 'mode: verify', or use `claim`")


class _WorkLoop:
    def __init__(self, context: RunContext, name: str, bounds: Bounds, service: services.Service) -> None:
        self.tries: list[TrySummary] = []
        self._context = context
        self._name = name
        self._bounds = bounds
        self._service = service
        self._restart_reason: str | None = None
        self._problem: str | None = None  # why the owner's orders could not be read, when that was last said
        self._claimer = Claimer(context, name)
        self._merges = MergeWatcher(context)

    def run(self) -> tuple[EndedBy, str]:
        """Work until there is a reason to end. Returns that reason, as a word and as a sentence."""
        context = self._context
        refusal = context.sandbox.refusal()
        if refusal:
            context.gate.record_events(Outage(reason=refusal, worker=self._name))
            return "outage", refusal
        idle_checks = 0
        while True:
            context.night = clock.night_of(clock.now())
            ending = self._reason_to_end()
            if ending:
                return ending
            self._say_if_outdated()
            claim = self._claim()
            if claim:
                idle_checks = 0
                self._try(claim)
                continue
            idle_checks += 1
            if idle_checks >= self._bounds.max_idle:
                return self._reason_to_end() or ("idle", "there is nothing for it to take")
            self._wait()

    def _reason_to_end(self) -> tuple[EndedBy, str] | None:
        context = self._context
        if context.signals:
            return "signal", f"it was stopped by {context.signal()}"
        if self.tries and self.tries[-1].outcome == "outage":
            return "outage", self.tries[-1].detail
        if stopping.confirm(context.gate, self._name):
            return "stop", "it was asked to stop"
        if len(self.tries) == self._bounds.max_entries:
            return "max_entries", "it reached --max-entries"
        if self._claimer.is_out_of_budget():
            return "budget", f"it has spent night.budget_usd for {context.night}"
        return None

    def _say_if_outdated(self) -> None:
        """Say once that the config or the installed version is newer than this process."""
        reason = self._service.restart_reason(self._context.home)
        if reason and reason != self._restart_reason:
            self._context.say(reason)
        self._restart_reason = reason

    def _claim(self) -> ClaimedEntry | None:
        context = self._context
        now = context.orders.now()
        if now.problem and now.problem != self._problem:
            context.say(now.problem)
        self._problem = now.problem
        self._merges.check(self._projects_left_alone())
        return None if context.signals else self._claimer.claim_next(self._projects_left_alone())

    def _projects_left_alone(self) -> set[str]:
        now = self._context.orders.now()
        return {project.name for project in self._context.settings.projects if now.why_left_alone(project)}

    def _try(self, claim: ClaimedEntry) -> None:
        entry = claim.entry_file.entry
        self._context.say(f"{entry.project}: {self._name} tries {entry.id}, {entry.title}")
        attempt = self._sync_and_try(claim)
        if attempt and attempt.outcome == "outage" and entry.project in self._projects_left_alone():
            self._context.say(f"  {entry.id}: not tried, {attempt.detail}")
            return
        if attempt:
            summary = TrySummary(entry.id, attempt.outcome, attempt.detail, attempt.flags)
        else:
            summary = TrySummary(entry.id, "green", self._why_asked(entry.id))
        if summary.outcome == "interrupted":
            self._claimer.pass_over(entry.id)
        self.tries.append(summary)
        self._context.say(f"  {entry.id}: {summary.verdict}, {summary.detail}")

    def _why_asked(self, id: str) -> str:
        """Return what the owner is told of an entry whose contract was green on the base."""
        with self._context.gate.batch() as batch:
            entry_file = batch.find_readable(id)
        why = entry_file.entry.why if entry_file else ""
        return why or "its verify passes on the base"

    def _sync_and_try(self, claim: ClaimedEntry) -> Try | None:
        """Make the try. The base is synced after the claim, so that it holds all that the entry comes after."""
        context = self._context
        base = base_for(context, [claim])
        if isinstance(base, Try):
            return base
        attempt = try_by_child(context, base, claim)
        reconcile.close_auto_merged(context, base)
        return attempt

    def _wait(self) -> None:
        """Sleep until the next check, a signal, or a request to stop."""
        context = self._context
        end = time.monotonic() + self._bounds.interval_s
        next_stop_check = time.monotonic() + _STOP_POLL_S
        while not context.signals:
            now = time.monotonic()
            if now >= end:
                return
            if now >= next_stop_check:
                if stopping.is_asked(context.gate, self._name):
                    return
                next_stop_check = now + _STOP_POLL_S
            time.sleep(min(_SIGNAL_POLL_S, end - now))
