"""What the machine has left of one thing, such as a disk's bytes, and whether one job is why that runs out."""

import math
import time

_PATIENCE_S = 3  # for the job that caused a shortage to be ended, before the others are
_MOST_CULPRITS = 3


class Supply:
    """Follows how much is `free` while one job runs. A quarter of what was free, up to `reserve`, must stay so.

    With less than `least` at the start, or a hundredth of a large `total`, it was short already and no job is to blame.
    """

    def __init__(self, *, free: int, total: int, reserve: int, least: int) -> None:
        self.free = free
        self.reserve = min(reserve, free // 4)
        self.room = free - self.reserve
        self.consumed = 0  # by anyone since the job began, whatever was given back
        self._free_at_start = free
        self._was_short = free < max(least, min(total // 100, 64 * least))
        self._short_since = math.inf

    def update(self, free: int) -> None:
        self.consumed += max(self.free - free, 0)
        self.free = free
        self._short_since = min(self._short_since, time.monotonic()) if self.is_short else math.inf

    @property
    def spare(self) -> int:
        """How much can still go before it is short."""
        return self.free - self.reserve

    @property
    def is_short(self) -> bool:
        return self.spare < 0

    @property
    def lost(self) -> int:
        """How much less is free than when the job began."""
        return max(self._free_at_start - self.free, 0)

    @property
    def stays_short(self) -> bool:
        """Whether the shortage has lasted so long, or began so early, that ending some other job will not mend it."""
        return (self.is_short and self._was_short) or time.monotonic() > self._short_since + _PATIENCE_S

    def is_drained_by(self, taken: int) -> bool:
        """Whether it is short, and a job that has taken this much is a main cause."""
        return self.is_short and not self._was_short and taken * _MOST_CULPRITS >= self.lost
