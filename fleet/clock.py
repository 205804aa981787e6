"""The desk's one wall clock, the names of nights, and durations."""

import os
import re
import time
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from fleet.errors import BadInput

_EVENING_HOUR = 18
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION = r"^(\d{1,6}(\.\d+)? ?[smhdSMHD] ?)+$"
_DURATION_HINT = "a duration such as 90s, 20m, 4h or 7d"
_STARTED = time.time()

Duration = Annotated[str, Meta(pattern=_DURATION, title=_DURATION_HINT)]


def now() -> datetime:
    """The time, with its zone. NIGHTDESK_NOW moves the start of the clock, which then runs on."""
    given = os.environ.get("NIGHTDESK_NOW")
    if not given:
        return datetime.now(UTC).astimezone().replace(microsecond=0)
    try:
        moment = datetime.fromisoformat(given).astimezone() + timedelta(seconds=time.time() - _STARTED)
        night_of(moment)  # The calendar's last evening has no morning.
    except (ValueError, OverflowError):
        raise BadInput(f"NIGHTDESK_NOW is {given!r}, not an ISO 8601 time like 2027-01-31T04:15") from None
    return moment.replace(microsecond=0)


def night_of(moment: datetime) -> str:
    """A night bears the local date of its morning, so the evening belongs to the next day."""
    local = moment.astimezone()
    return (local.date() + timedelta(days=local.hour >= _EVENING_HOUR)).isoformat()


def hour_of(night: str, hour: str) -> datetime:
    """The moment in a night at which the local clock shows `hour`, such as 06:30."""
    hours, minutes = map(int, hour.split(":"))
    moment = datetime.fromisoformat(night).replace(hour=hours, minute=minutes)
    return (moment - timedelta(days=hours >= _EVENING_HOUR)).astimezone()


def seconds(duration: str) -> float:
    if not re.match(_DURATION, duration):
        raise BadInput(f"{duration!r} is not {_DURATION_HINT}")
    parts = re.findall(r"([\d.]+) ?([smhd])", duration.lower())
    return sum(float(amount) * _UNITS[unit] for amount, unit in parts)


def spell(total: float) -> str:
    """Seconds as a duration that `seconds` reads back, such as `1h 30m`."""
    left, parts = round(total), []
    for unit, size in _UNITS.items():
        amount, left = divmod(left, size)
        if amount:
            parts.append(f"{amount}{unit}")
    return " ".join(parts) or "0s"
