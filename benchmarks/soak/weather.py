"""What goes wrong around a night: the blow that ends it, the forge's outage, and the clock."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import cycle
from random import Random
from typing import Literal, NamedTuple, get_args

# `kill` hits the night alone, `orphan` also the processes that watch its children, and `power` all that it started.
Blow = Literal["term", "kill", "orphan", "power"]
Cue = Literal["time", "child", "request", "closing"]


class Weather(NamedTuple):
    """The blow falls at its `cue`. For `time`, that is after `share` of what a night usually takes."""

    blow: Blow | None = None
    cue: Cue = "time"
    share: float = 0
    forge_lasts: float = math.inf
    loses_request: bool = False


CALM = Weather()
_SPELL = 8


def storms(chance: Random) -> Iterator[Weather]:
    """Yield each night's weather. Of every eight nights, two are struck and two lose the forge, which may coincide."""
    blows = cycle(chance.sample(get_args(Blow), k=4))
    cues = cycle(["child", "time", "request", "time", "child", "closing"])
    outages = cycle(["down", "loses", "down", "fails"])
    while True:
        nights = [CALM] * _SPELL
        for place in sorted(chance.sample(range(_SPELL), k=2)):
            nights[place] = Weather(next(blows), next(cues), chance.random())
        for place in chance.sample(range(_SPELL), k=2):
            outage = next(outages)
            lasts = {"down": 0, "fails": chance.randrange(1, 12)}.get(outage, math.inf)
            nights[place] = nights[place]._replace(forge_lasts=lasts, loses_request=outage == "loses")
        yield from nights


class Clock:
    """Mostly right. In every eight nights it is once days or a year off, and once the machine is off for some days."""

    def __init__(self, start: datetime, chance: Random) -> None:
        self._true = start - timedelta(days=1)
        self._slips = self._draw_slips(chance)

    def next_night(self, *, stormy: bool) -> datetime:
        days_off, error = next(self._slips) if stormy else (0, 0)
        self._true += timedelta(days=1 + days_off)
        return self._true + timedelta(days=error)

    @staticmethod
    def _draw_slips(chance: Random) -> Iterator[tuple[int, int]]:
        for error in cycle(chance.sample([-400, -3, -2, -1, 1, 3, 400], k=7)):
            slips = [(chance.choice([1, 4]), 0), (0, error)] + [(0, 0)] * (_SPELL - 2)
            yield from chance.sample(slips, k=_SPELL)
