"""What kind of run this is: on time or late, at work or on holiday."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from fleet import clock
from fleet.config.settings import Settings
from fleet.home import Home
from gate.model.events import NightClosed, NightOpened
from gate.storage import trace
from nightdesk.runtime import pauses

_LATE = timedelta(hours=2)
_EARLY = timedelta(minutes=5)


def judge(home: Home, settings: Settings, night: str, *, scheduled: bool) -> NightOpened:
    now, record = clock.now(), pauses.read(home)
    skipped = (clock.hour_of(other, settings.night.at) for other in _since_last(home, night))
    return NightOpened(
        night=night,
        late=scheduled and now - _due(settings, now) > _LATE,
        holiday=record.is_holiday(settings, now),
        paused=record.projects(settings, now),
        excused=sum(record.is_holiday(settings, moment) for moment in skipped) if record.pauses else 0,
    )


def finished(home: Home, settings: Settings) -> str | None:
    """The night that the timer was last due for, or a later one, if it has run to its end.

    A night that is still to come ran under a wrong clock, and stands in for none.
    """
    due, tonight = clock.night_of(_due(settings, clock.now())), clock.night_of(clock.now())
    events = trace.backwards(trace.paths(home.traces, since=due))
    ended = (event.night for event in events if isinstance(event, NightClosed) and not event.failure)
    return next((night for night in ended if due <= night <= tonight), None)


def _due(settings: Settings, now: datetime) -> datetime:
    """When the clock last showed `night.at`."""
    tonight = date.fromisoformat(clock.night_of(now))
    moments = (clock.hour_of(str(tonight + timedelta(days=days)), settings.night.at) for days in (1, 0, -1))
    return next(moment for moment in moments if moment <= now + _EARLY)


def _since_last(home: Home, night: str) -> Iterator[str]:
    """The nights between the last that was opened and this one."""
    events = trace.backwards(trace.paths(home.traces))
    last = date.fromisoformat(next((event.night for event in events if isinstance(event, NightOpened)), night))
    for days in range(1, (date.fromisoformat(night) - last).days):
        yield str(last + timedelta(days=days))
