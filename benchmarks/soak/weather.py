"""What goes wrong around a night: the blow that ends it, the forge's outage, and the clock."""

import math
from datetime import datetime, timedelta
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


def storm(chance: Random) -> Weather:
    forge = chance.choices(["up", "down", "fails", "loses"], [75, 8, 9, 8])[0]
    return Weather(
        blow=chance.choice(get_args(Blow)) if chance.random() < 0.4 else None,
        cue=chance.choices(get_args(Cue), [8, 6, 5, 1])[0],
        share=chance.random(),
        forge_lasts={"down": 0, "fails": chance.randrange(1, 25)}.get(forge, math.inf),
        loses_request=forge == "loses",
    )


class Clock:
    """Mostly right. It may be days or a year off, either way, until it is put right; or the machine was off."""

    def __init__(self, start: datetime) -> None:
        self._true = start - timedelta(days=1)
        self._error = 0

    def next_night(self, chance: Random | None) -> datetime:
        """With no chance, it is right from now on."""
        self._true += timedelta(days=chance.choices([1, 2, 5], [92, 5, 3])[0] if chance else 1)
        if not chance or chance.random() < 0.4:
            self._error = 0
        if chance and chance.random() < 0.15:
            self._error = chance.choice([-400, -3, -2, -2, -1, 1, 2, 3, 400])
        return self._true + timedelta(days=self._error)
