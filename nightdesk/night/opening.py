"""Works out how a run begins: on time or late, and with which projects paused."""

from datetime import date, datetime, timedelta

from fleet import clock
from fleet.config.settings import Settings
from fleet.home import Home
from gate.model.events import NightClosed, NightOpened
from gate.storage import history
from nightdesk.runtime import pauses

_LATE_AFTER = timedelta(hours=2)
_MAY_BE_EARLY_BY = timedelta(minutes=5)


def opening_event(home: Home, settings: Settings, night: str, *, scheduled: bool) -> NightOpened:
    """Return the event that opens this run. Only a run that the timer started can be late."""
    now = clock.now()
    all_pauses = pauses.read(home)
    holidays = []
    if all_pauses.pauses:
        start_times = [clock.hour_of(skipped, settings.night.at) for skipped in _nights_skipped_before(home, night)]
        holidays = [moment for moment in start_times if all_pauses.is_holiday(settings, moment)]
    return NightOpened(
        night=night,
        late=scheduled and now - _last_due_time(settings, now) > _LATE_AFTER,
        holiday=all_pauses.is_holiday(settings, now),
        paused=all_pauses.projects(settings, now),
        excused=len(holidays),
    )


def has_just_woken(settings: Settings) -> bool:
    """Whether a run that the timer started has missed its time, as it does when the machine was asleep."""
    now = clock.now()
    return now - _last_due_time(settings, now) > _MAY_BE_EARLY_BY


def find_finished_night(home: Home, settings: Settings) -> str | None:
    """Return the night that the timer was last due for, or a later one, if it has run to its end. Otherwise None.

    A night that is still to come does not count: it ran under a wrong clock.
    """
    now = clock.now()
    due_night = clock.night_of(_last_due_time(settings, now))
    tonight = clock.night_of(now)
    for event in history.newest_first(home, since=due_night):
        if isinstance(event, NightClosed) and not event.failure and due_night <= event.night <= tonight:
            return event.night
    return None


def _last_due_time(settings: Settings, now: datetime) -> datetime:
    """Return when the clock last showed `night.at`, or will in the next few minutes."""
    tonight = date.fromisoformat(clock.night_of(now))
    nights_latest_first = [tonight + timedelta(days=days) for days in (1, 0, -1)]
    start_times = (clock.hour_of(str(night), settings.night.at) for night in nights_latest_first)
    return next(moment for moment in start_times if moment <= now + _MAY_BE_EARLY_BY)


def _nights_skipped_before(home: Home, night: str) -> list[str]:
    """Return the nights between the last that was opened and this one."""
    last_opening = history.latest(home, NightOpened)
    if last_opening is None:
        return []
    last_day = date.fromisoformat(last_opening.night)
    days_since = (date.fromisoformat(night) - last_day).days
    return [str(last_day + timedelta(days=days)) for days in range(1, days_since)]
