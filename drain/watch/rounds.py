"""A night's round of the bases: which are due, in what order, and how much of the night they may take."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from drain.results.explain import could_not_start
from drain.watch import covering, memory, mended
from drain.watch.examine import Examination
from drain.watch.runs import Runs
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import LeftAlone, Stopped
from drain.workspace.workspace import open_workspace
from fleet import clock
from fleet.bugs import explain
from gate.model.events import Watched

_SHARE_OF_NIGHT = 0.5
_MOST_LOST = 10


class Round:
    """Watches the bases that are due, and records the state of every watched project in `states` and the trace."""

    def __init__(self, context: RunContext, bases: Iterable[Base]) -> None:
        names = {project.name: project for project in context.settings.projects if project.is_watched}
        remembered = memory.recall(context.home, names)
        self.states = {name: _without_news(state) for name, state in remembered.items()}
        self._context = context
        self._overran_last_night = any(state.overran for state in remembered.values())
        self._share_ends = context.deadline
        now = clock.now()
        watched = [base for base in bases if base.project.name in names]
        watched.sort(key=lambda base: _place_in_line(remembered[base.project.name]))
        reasons = [(base, memory.why_due(base, remembered[base.project.name], now)) for base in watched]
        self.due = [(base, why) for base, why in reasons if why]

    def why_none_runs(self, barred_by: str | None) -> str | None:
        """Return the limit that keeps every `check` from running. `barred_by` is the one that bars children."""
        if barred_by or not self.due or self._context.settings.night.cluster:
            return barred_by
        return "sandbox" if self._context.sandbox.refusal() else None

    def run(self, *, barred_by: str | None, drain_has_work: bool) -> None:
        """Watch each base that is due. If the drain has work, half of the night's time is kept for that."""
        context = self._context
        limit = self.why_none_runs(barred_by)
        due = {base.project.name: base for base, _ in self.due}
        for name in due:  # A night that is killed leaves them first in line.
            self.states[name] = replace(self.states[name], left=limit or "time")
        if self.states:
            context.gate.record_events(*map(replace, self.states.values()))
        if limit or not due:
            return
        if drain_has_work:
            self._share_ends = time.monotonic() + _SHARE_OF_NIGHT * context.seconds_left()
        with ThreadPoolExecutor(context.settings.night.parallel) as threads:
            try:
                list(threads.map(self._watch, due.values()))
            except BaseException:
                context.deadline = 0  # This ends the other watches, which the pool would otherwise wait out.
                raise

    def _watch(self, base: Base) -> None:
        context = self._context
        name = base.project.name
        if context.why_stop() or self._is_share_spent():
            return
        before = self.states[name]
        # A watch that its share was too short for may take the whole night, but not on two nights running.
        may_overrun = before.cut_off and not self._overran_last_night

        def why_stop() -> str | None:
            is_out_of_time = self._is_share_spent() and not may_overrun
            return context.why_stop() or ("the rest of the night is the drain's" if is_out_of_time else None)

        context.say(f"{name}: running check on {base.branch}")
        state = self._examine(base, replace(before, cut_off=False), why_stop)
        state = replace(state, started=clock.now(), overran=may_overrun and self._is_share_spent())
        self.states[name] = state
        context.gate.record_events(replace(state))

    def _examine(self, base: Base, before: Watched, why_stop: Callable[[], str | None]) -> Watched:
        """Return the project's new state. Whatever ends the watch, what it has seen by then is kept."""
        context = self._context
        examination = None
        try:
            with open_workspace(context, base, f"watch.{base.project.name}") as workspace:
                workspace.why_stop = why_stop
                runs = Runs(workspace)
                examination = Examination(base, runs, before)
                examination.run()
                self._serve_tries(base, runs)
                covering.mark_covered(workspace, runs, examination.state, examination.symptoms)
                mended.count_passes(workspace, runs, examination.state)
                return replace(examination.state, log=workspace.log_name)
        except Exception as error:
            state = examination.state if examination else before
            if isinstance(error, LeftAlone):
                return replace(state, left=str(error))
            if isinstance(error, Stopped) or why_stop():
                return replace(state, left="time", cut_off=True)
            return replace(state, left="fault", fault=f"the watch failed: {explain(error, context.home)}")

    def _serve_tries(self, base: Base, runs: Runs) -> None:
        """Spare tonight's tries their own run of `check` on the base. They are judged here, not on the cluster."""
        usable = [run for run in runs.made(base.commit) if not (run.setup_failed or could_not_start(run.result))]
        if usable and not runs.is_on_cluster:
            best = min(usable, key=lambda run: (not run.is_green, len(run.failing)))
            self._context.base_checks[base.project.name] = (base.commit, best.result)

    def _is_share_spent(self) -> bool:
        return time.monotonic() > self._share_ends


def _place_in_line(state: Watched) -> tuple[bool, float]:
    """What was left over goes first, and among equals the project whose last turn is longest ago."""
    return (not state.left, state.started.timestamp() if state.started else 0)


def _without_news(state: Watched) -> Watched:
    """Return a state as a later run carries it on, without what is told only once."""
    breaks = [replace(each, new=False) for each in state.breaks]
    flaky = [replace(each, new=False) for each in state.flaky]
    lost = state.lost[-_MOST_LOST:]
    return replace(state, breaks=breaks, flaky=flaky, lost=lost, fault="", overran=False)
