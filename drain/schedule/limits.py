"""What a night has spent, over all its runs, and whether it may start more."""

import math
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from drain.workspace.context import RunContext
from fleet import clock
from fleet.config.settings import Night
from gate.model.events import Event, NightClosed, Try, TryDiscarded, Written
from gate.storage import history

SMALLEST_USD = 0.01
_NIGHTS_OF_TURNS = 14


class PlannedTry(NamedTuple):
    """A try, as the limits see it. A `priced` one is by an agent that reports dollars, and gets an allowance."""

    project: str
    child: bool
    makes_review: bool
    priced: bool = False
    allowance_usd: float = 0
    is_revision: bool = False

    @property
    def adds_review(self) -> bool:
        """Whether one more review waits if it succeeds. A revision takes the place of one."""
        return self.makes_review and not self.is_revision


class Limits:
    """A night's counts against the limits of the config.

    Tries that are still running count as if they will use all that they may, so that parallel ones cannot overshoot.
    """

    def __init__(self, night: Night) -> None:
        self.children_barred_by: str | None = None  # `until` or `late`, where this run may start no child at all
        self._night = night
        self._children = 0
        self._dollars = 0.0
        self._seconds = 0.0
        self._new_branches: set[tuple[str, str]] = set()
        self._turns: dict[str, int] = {}

    def count_events(self, night: str, events: Iterable[Event], worker: str | None = None) -> None:
        """Count what these events say that a night has spent, or with `worker`, what that one has spent in it."""
        for event in events:
            if isinstance(event, NightClosed) and event.night == night:
                self._seconds += event.seconds
            elif isinstance(event, Written) and event.attempt and event.attempt.night == night:
                is_desks_try = event.attempt.child or event.actor == "desk"
                if is_desks_try and worker in (None, event.attempt.worker):
                    self.count_try(event.entry.project, event.attempt)
            elif isinstance(event, TryDiscarded) and event.attempt.night == night:
                is_counted = worker in (None, event.attempt.worker)
                if is_counted:
                    self.count_try(event.project, event.attempt)

    def count_try(self, project: str, attempt: Try) -> None:
        if attempt.child:
            self._children += 1
        if attempt.usage:
            self._dollars += attempt.usage.charged_usd
        if attempt.branch and not attempt.revision:
            self.count_review(project, attempt.branch)

    def count_review(self, project: str, name: str) -> None:
        self._new_branches.add((project, name))

    def reached_limit(self, planned: PlannedTry, open_reviews: int, running: Collection[PlannedTry]) -> str | None:
        """Return the config key of the limit that keeps a try from starting. `open_reviews` counts its project's."""
        night = self._night
        coming_reviews = [other.project for other in running if other.adds_review]
        running_children = [other for other in running if other.child]
        if planned.child and self.children_barred_by:
            return self.children_barred_by
        if planned.adds_review and open_reviews + coming_reviews.count(planned.project) >= night.max_open_reviews:
            return "max_open_reviews"
        if planned.adds_review and len(self._new_branches) + len(coming_reviews) >= night.max_new_reviews:
            return "max_new_reviews"
        if planned.child and self._children + len(running_children) >= night.max_tries:
            return "max_tries"
        if planned.priced and self.is_out_of_budget(running):
            return "budget_usd"
        return None

    def dollars_left(self, running: Collection[PlannedTry] = ()) -> float:
        return self._night.budget_usd - self._dollars - sum(planned.allowance_usd for planned in running)

    def is_out_of_budget(self, running: Collection[PlannedTry] = ()) -> bool:
        return self.dollars_left(running) < SMALLEST_USD

    def allowance(self, running: Collection[PlannedTry], priced_candidates: int) -> float:
        """Return what the next priced try may spend: an even share of the rest, among those that could start now."""
        free_slots = self._night.parallel - len(running)
        shares = max(1, min(priced_candidates, free_slots))
        return max(self.dollars_left(running) / shares, SMALLEST_USD)

    def turn(self, project: str) -> float:
        """Return a number that is lower for a project whose last child is longer ago, counting earlier nights."""
        return self._turns.get(project, -math.inf)

    def take_turn(self, project: str) -> None:
        """Put the project behind all the others."""
        self._turns[project] = max([0, *self._turns.values()]) + 1

    def recall_turn(self, event: Event, age: int) -> None:
        """Note an earlier child's project, unless it has had a later one. Call this with the newest event first."""
        if isinstance(event, Written) and event.attempt and event.attempt.child:
            self._turns.setdefault(event.entry.project, -age)

    def set_deadlines(self, context: RunContext) -> None:
        """Tell the run when it must stop: after what is left of `max_duration`, or at `until`."""
        context.deadline = time.monotonic() + clock.seconds(self._night.max_duration) - self._seconds
        if not self._night.until:
            return
        until = clock.hour_of(context.night, self._night.until)
        if until > clock.now():
            context.until = until
        else:
            self.children_barred_by = "until"


def limits_of_night(context: RunContext) -> Limits:
    """Return the night's limits, with what its earlier runs have spent, and set this run's deadlines."""
    limits = Limits(context.settings.night)
    for age, event in enumerate(history.newest_first(context.home, nights=_NIGHTS_OF_TURNS), 1):
        limits.count_events(context.night, [event])
        limits.recall_turn(event, age)
    limits.set_deadlines(context)
    return limits


def limits_of_worker(context: RunContext, worker: str) -> Limits:
    """Return what one worker has spent under this night's date. The trace has that, so a restart resets nothing."""
    limits = Limits(context.settings.night)
    limits.count_events(context.night, history.newest_first(context.home, since=context.night), worker)
    return limits
