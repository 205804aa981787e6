"""The pauses in pauses.json: which projects the desk leaves alone, and when.

Pauses that have ended are kept for a year, since they excuse the nights that they covered.
"""

from datetime import date, datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from fleet import clock
from fleet.config.settings import Settings
from fleet.errors import BadInput
from fleet.home import Home
from nightdesk.runtime import records

_KEEP_ENDED = timedelta(days=366)
_AwareDatetime = Annotated[datetime, Meta(tz=True)]


class Pause(Struct):
    """A pause of one project, or of the whole desk if `project` is None. With no `until`, it lasts until `resume`."""

    project: str | None
    since: _AwareDatetime
    until: _AwareDatetime | None = None

    def covers(self, moment: datetime) -> bool:
        return self.since <= moment and (self.until is None or moment < self.until)


class Pauses(records.JsonRecord, kw_only=True):
    """The content of pauses.json."""

    pauses: list[Pause] = []

    def at(self, moment: datetime) -> dict[str | None, Pause]:
        """Return the pauses in force at `moment`, by project. The whole desk's is under None."""
        return {pause.project: pause for pause in self.pauses if pause.covers(moment)}

    def projects(self, settings: Settings, moment: datetime) -> list[str]:
        """Return the names of the projects that are paused at `moment`, on their own or with the whole desk."""
        in_force = self.at(moment)
        desk_is_paused = None in in_force
        return [project.name for project in settings.projects if desk_is_paused or project.name in in_force]

    def is_holiday(self, settings: Settings, moment: datetime) -> bool:
        """Whether the whole desk is paused at `moment`, or it has projects and every one is."""
        if None in self.at(moment):
            return True
        return bool(settings.projects) and len(self.projects(settings, moment)) == len(settings.projects)


def read(home: Home) -> Pauses:
    return records.read(home.pauses, Pauses) or Pauses()


def begin(home: Home, project: str | None, until: datetime | None) -> None:
    """Pause a project, or with None the whole desk. If it is paused already, only the end of its pause changes."""
    record = read(home)
    now = clock.now()
    current = record.at(now).get(project)
    if current:
        current.until = until
    else:
        record.pauses.append(Pause(project, now, until))
    record.pauses = [pause for pause in record.pauses if not pause.until or pause.until > now - _KEEP_ENDED]
    records.write(home.pauses, record)


def end(home: Home, project: str | None) -> None:
    """End the pause of a project, or with None that of the whole desk, if there is one."""
    record = read(home)
    now = clock.now()
    current = record.at(now).get(project)
    if current:
        current.until = now
        records.write(home.pauses, record)


def parse_until(text: str) -> datetime:
    """Return when a pause ends, from `--until`: a duration, or the date of the first morning with a note again."""
    try:
        until = _parse_date_or_duration(text)
    except (BadInput, OverflowError, ValueError):
        raise BadInput(f"--until {text!r} is neither a date such as 2027-08-16 nor a duration such as 14d") from None
    if until <= clock.now():
        raise BadInput(f"--until {text} leaves no night to pause")
    return until


def _parse_date_or_duration(text: str) -> datetime:
    try:
        # The night that ends on this morning begins at 18:00 on the evening before.
        return clock.hour_of(date.fromisoformat(text).isoformat(), "18:00")
    except ValueError:
        return clock.now() + timedelta(seconds=clock.seconds(text))
