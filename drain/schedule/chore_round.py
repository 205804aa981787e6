"""A night's chores: those that are due get their turn, within its limits, and leave time for the queue."""

import time
from collections import Counter
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from drain.chores.jobs import ChoreJob
from drain.schedule import chores as turns
from drain.schedule.chores import Turn
from drain.schedule.limits import Limits, PlannedTry
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import LeftAlone, Stopped
from fleet import clock
from gate.model.events import Limited
from gate.storage.batch import Batch
from gate.verbs import chores
from lenses.registry import RED_BASE


class ChoreRound:
    """Takes the turns of one run. A chore that a limit or a lock holds back stays due."""

    def __init__(self, context: RunContext, bases: Collection[Base], limits: Limits) -> None:
        self._context = context
        self._bases = bases
        self._limits = limits
        self._later: list[Turn] = []
        self._held: Counter[tuple[str, str]] = Counter()  # by limit and project

    def run_before_queue(self) -> None:
        """Take turns for half of the time that is left. Where the base is red, its fix comes first."""
        context = self._context
        if context.signal():
            return
        with context.gate.batch(verb="withdraw") as batch:
            turns.withdraw_unwanted(context, batch, self._bases)
            red = {entry.project for entry in batch.listing().entries.values() if entry.cls == RED_BASE}
        half_time = time.monotonic() + context.seconds_left() / 2
        for turn in turns.turns_of(context, self._bases):
            if turn.job.project.name in red or time.monotonic() > half_time:
                self._later.append(turn)
            else:
                self._take_if_due(turn)

    def run_the_rest(self) -> None:
        """Take the turns that were put off, and record for the note what the limits held back."""
        for turn in self._later:
            self._take_if_due(turn)
        held = [Limited(limit=limit, left=left, project=project) for (limit, project), left in self._held.items()]
        if held:
            self._context.gate.record_events(*held)

    def _take_if_due(self, turn: Turn) -> None:
        context = self._context
        project = turn.job.project
        if context.signal() or project.name in context.failed_projects or context.orders.why_left_alone(project):
            return
        with context.gate.batch() as batch:
            entry = chores.find_open(batch, turn.job.name, project.name)
            if not turns.is_due(context, turn, entry) or turns.why_locked_out(batch, turn):
                return
            is_waiting = turns.why_waiting(batch, turn, entry)
            limit = None if is_waiting else turns.held_by(context, batch, turn, self._limits)
        limit = limit or self._take(turn)
        if limit:
            self._held[limit, project.name] += 1

    def _take(self, turn: Turn) -> str | None:
        """Take a turn. Returns the key of the time limit that cut it off, if one did."""
        context = self._context
        project = turn.job.project.name
        try:
            event = turns.take_turn(context, _with_timeout_inside_night(context, turn))
        except (Stopped, LeftAlone):
            return context.passed_time_limit()
        except Exception as error:
            context.stop_using(project, error)
            return None
        if event.outcome == "review" and event.entry:
            self._limits.count_review(project, event.entry)
        return None


def plan_turns(
    context: RunContext, batch: Batch, bases: Collection[Base], limits: Limits, planned: list[PlannedTry]
) -> Iterator[tuple[ChoreJob, str | None]]:
    """Yield each chore that is due, with any limit that would hold it back. `planned` gains the reviews to come."""
    turns.withdraw_unwanted(context, batch, bases)
    for turn in turns.turns_of(context, bases):
        job = turn.job
        entry = chores.find_open(batch, job.name, job.project.name)
        if not turns.is_due(context, turn, entry):
            continue
        if turns.why_locked_out(batch, turn) or turns.why_waiting(batch, turn, entry):
            continue
        limit = turns.held_by(context, batch, turn, limits, planned)
        if not (limit or entry or job.chore.measure):
            planned.append(PlannedTry(job.project.name, child=False, makes_review=True))
        yield job, limit


def _with_timeout_inside_night(context: RunContext, turn: Turn) -> Turn:
    """Return the turn with a timeout that ends before the night, which a hanging chore would otherwise use up."""
    night_s = clock.seconds(context.settings.night.max_duration)
    project = turn.base.project
    if clock.seconds(project.timeout) < night_s:
        return turn
    shortened = replace(project, timeout=f"{max(1, int(night_s / 2))}s")
    return turn._replace(base=turn.base._replace(project=shortened))
