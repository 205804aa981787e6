"""What a night has spent, over all its runs, and whether it may start more."""

import time
from collections.abc import Collection
from typing import NamedTuple

from drain.workspace.context import RunContext
from fleet import clock
from fleet.config.settings import Night
from gate.model.events import NightClosed, Try, Written
from gate.storage import trace

SMALLEST_USD = 0.01
_NIGHTS_OF_TURNS = 14


class PlannedTry(NamedTuple):
    """A try, as the limits see it. `priced` is for an agent that reports dollars, which gets an allowance."""

    project: str
    child: bool
    makes_review: bool
    priced: bool = False
    allowance_usd: float = 0


class Limits:
    """Tries under way count as if they will use all that they may, so that parallel ones cannot overshoot."""

    def __init__(self, night: Night) -> None:
        self._night = night
        self._children = 0
        self._dollars = 0.0
        self._reviews: set[tuple[str, str]] = set()
        self._turns: dict[str, int] = {}
        self.no_children: str | None = None

    @classmethod
    def so_far(cls, context: RunContext) -> "Limits":
        """Also sets the shift's deadlines."""
        night, seconds = context.settings.night, 0.0
        limits = cls(night)
        for age, event in enumerate(trace.backwards(trace.paths(context.home.traces)[-_NIGHTS_OF_TURNS:]), 1):
            if isinstance(event, NightClosed) and event.night == context.night:
                seconds += event.seconds
            elif isinstance(event, Written) and event.attempt:
                if event.attempt.child:
                    limits._turns.setdefault(event.entry.project, -age)
                if event.attempt.night == context.night and (event.attempt.child or event.actor == "desk"):
                    limits.spend(event.entry.project, event.attempt)
        context.deadline = time.monotonic() + clock.seconds(night.max_duration) - seconds
        if night.until and (until := clock.hour_of(context.night, night.until)) > clock.now():
            context.until = until
        elif night.until:
            limits.no_children = "until"
        return limits

    def spend(self, project: str, attempt: Try) -> None:
        self._children += attempt.child
        self._dollars += attempt.usage.charged_usd if attempt.usage else 0
        if attempt.branch:
            self._reviews.add((project, attempt.branch))

    def obstacle(self, job: PlannedTry, waiting: int, running: Collection[PlannedTry]) -> str | None:
        """The key of the limit that keeps `job` from starting. `waiting` counts its project's open reviews."""
        night, coming = self._night, [other.project for other in running if other.makes_review]
        checks = {
            self.no_children or "": job.child and self.no_children,
            "max_open_reviews": job.makes_review and waiting + coming.count(job.project) >= night.max_open_reviews,
            "max_new_reviews": job.makes_review and len(self._reviews) + len(coming) >= night.max_new_reviews,
            "max_tries": job.child and self._children + sum(other.child for other in running) >= night.max_tries,
            "budget_usd": job.priced and self._dollars_left(running) < SMALLEST_USD,
        }
        return next((key for key, reached in checks.items() if reached), None)

    def allowance(self, running: Collection[PlannedTry], rivals: int) -> float:
        """An even share of what is left, among the priced tries that could start now."""
        sharers = max(1, min(rivals, self._night.parallel - len(running)))
        return max(self._dollars_left(running) / sharers, SMALLEST_USD)

    def turn(self, project: str) -> float:
        """Lower for a project whose last child is longer ago, tonight or on an earlier night."""
        return self._turns.get(project, float("-inf"))

    def take_turn(self, project: str) -> None:
        self._turns[project] = max([0, *self._turns.values()]) + 1

    def _dollars_left(self, running: Collection[PlannedTry]) -> float:
        return self._night.budget_usd - self._dollars - sum(job.allowance_usd for job in running)
