"""Which projects are left alone, and when. Ended pauses are kept, since they excuse the nights that they covered."""

from datetime import date, datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from fleet import clock
from fleet.config.settings import Settings
from fleet.errors import BadInput
from fleet.home import Home
from nightdesk.runtime import records

_KEPT = timedelta(days=366)
_Moment = Annotated[datetime, Meta(tz=True)]


class Pause(Struct):
    """With no `project`, of the whole desk."""

    project: str | None
    since: _Moment
    until: _Moment | None = None

    def covers(self, moment: datetime) -> bool:
        return self.since <= moment and (self.until is None or moment < self.until)


class Pauses(records.JsonRecord, kw_only=True):
    pauses: list[Pause] = []

    def at(self, moment: datetime) -> dict[str | None, Pause]:
        return {pause.project: pause for pause in self.pauses if pause.covers(moment)}

    def projects(self, settings: Settings, moment: datetime) -> list[str]:
        paused = self.at(moment)
        return [project.name for project in settings.projects if None in paused or project.name in paused]

    def is_holiday(self, settings: Settings, moment: datetime) -> bool:
        return None in self.at(moment) or 0 < len(settings.projects) == len(self.projects(settings, moment))


def read(home: Home) -> Pauses:
    return records.read(home.pauses, Pauses) or Pauses()


def begin(home: Home, project: str | None, until: datetime | None) -> None:
    """It takes over from a pause of the same project."""
    record, now = read(home), clock.now()
    if current := record.at(now).get(project):
        current.until = until
    else:
        record.pauses.append(Pause(project, now, until))
    record.pauses = [pause for pause in record.pauses if not pause.until or pause.until > now - _KEPT]
    records.write(home.pauses, record)


def end(home: Home, project: str | None) -> None:
    record, now = read(home), clock.now()
    if current := record.at(now).get(project):
        current.until = now
        records.write(home.pauses, record)


def parse_until(text: str) -> datetime:
    """A date is that of the first morning with a note again."""
    try:
        try:
            until = clock.hour_of(date.fromisoformat(text).isoformat(), "18:00")
        except ValueError:
            until = clock.now() + timedelta(seconds=clock.seconds(text))
    except (BadInput, OverflowError, ValueError):
        raise BadInput(f"--until {text!r} is neither a date such as 2027-08-16 nor a duration such as 14d") from None
    if until <= clock.now():
        raise BadInput(f"--until {text} leaves no night to pause")
    return until
