"""How old a night is by the trace, so that a wrong clock ages nothing that is stored under a night's name."""

import re
from datetime import date, timedelta

from fleet import clock
from fleet.home import Home
from gate.storage import history

LONGEST_STEP = timedelta(days=7)
_DAY = timedelta(days=1)
_NAMES_A_NIGHT = re.compile(rb'"night":"')


class NightAges:
    """Tells which nights are older than `limit`, by adding up the steps between the nights in the trace.

    A step backwards, or one longer than LONGEST_STEP, may be a clock that was set, and counts as one day.
    """

    def __init__(self, home: Home, tonight: str, limit: timedelta) -> None:
        self._limit = limit
        later = date.fromisoformat(tonight)
        self._ages = {later: timedelta()}
        self._greatest_age = timedelta()
        for event in history.newest_matching(home, _NAMES_A_NIGHT):
            night = date.fromisoformat(clock.night_of(event.at)) if event.at else later
            if night in self._ages:
                continue
            step = later - night
            self._greatest_age += step if _DAY <= step <= LONGEST_STEP else _DAY
            self._ages[night] = self._greatest_age
            later = night
            if self._greatest_age > limit:
                break

    def is_too_old(self, night: date) -> bool:
        """Whether a night is past the limit. One that the trace lacks is measured from the next that it has."""
        ages = [
            age + max(known - night, timedelta()) for known, age in self._ages.items() if night - known <= LONGEST_STEP
        ]
        return min(ages, default=self._greatest_age) > self._limit
