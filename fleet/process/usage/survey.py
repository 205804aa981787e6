"""A long measurement that is made a little at a time, so that the quick ones in between are never late."""

import time
from collections.abc import Callable, Generator
from typing import Generic, TypeVar

T = TypeVar("T")

_REST_PER_WORK = 50


class Survey(Generic[T]):
    """Repeats a `measure` that yields its running total after each step, in a fiftieth of one processor's time.

    `partial` is the total of the present pass so far, and `whole` that of the last finished one.
    """

    def __init__(self, measure: Callable[[], Generator[T, None, None]], nothing: T, every_s: float) -> None:
        self.partial = nothing
        self.whole = nothing
        self._measure = measure
        self._nothing = nothing
        self._every_s = every_s
        self._steps: Generator[T, None, None] | None = None
        self._resume_at = time.monotonic() + every_s

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._resume_at

    def advance(self, seconds: float) -> bool:
        """Measure for about this long. Returns whether that finished a pass."""
        started = time.monotonic()
        if not self._steps:
            self._steps = self._measure()
            self.partial = self._nothing
        for total in self._steps:
            self.partial = total
            if time.monotonic() > started + seconds:
                self._resume_at = started + seconds * _REST_PER_WORK
                return False
        self.whole = self.partial
        self._steps = None
        self._resume_at = time.monotonic() + self._every_s
        return True

    def abandon(self) -> None:
        """Give up the present pass, and close what it has open."""
        if self._steps:
            self._steps.close()
        self._steps = None
