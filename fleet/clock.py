"""The desk's one wall clock, the names of nights, and durations."""

import os
import re
import time
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from fleet.errors import BadInput

_EVENING_HOUR = 18  # From this hour on, it is the next day's night.
_SECONDS_PER_UNIT = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION = r"^(\d{1,6}(\.\d+)? ?[smhdSMHD] ?)+$"
_DURATION_HINT = "a duration such as 90s, 20m, 4h or 7d"
_STARTED = time.time()

Duration = Annotated[str, Meta(pattern=_DURATION, title=_DURATION_HINT)]
Period = Annotated[str, Meta(pattern=rf"{_DURATION}|^(off|false)$", title=f"{_DURATION_HINT}; or off")]


def now() -> datetime:
    """Return the local time, with its zone. NIGHTDESK_NOW sets the time at which the process started."""
    given = os.environ.get("NIGHTDESK_NOW")
    if not given:
        return datetime.now(UTC).astimezone().replace(microsecond=0)
    try:
        elapsed = timedelta(seconds=time.time() - _STARTED)
        moment = datetime.fromisoformat(given).astimezone() + elapsed
        night_of(moment)  # This raises on the calendar's last evening, which has no morning.
    except (ValueError, OverflowError):
        raise BadInput(f"NIGHTDESK_NOW is {given!r}, not an ISO 8601 time like 2027-01-31T04:15") from None
    return moment.replace(microsecond=0)


def night_of(moment: datetime) -> str:
    """Return the name of the night that a moment is in: the local date of its morning, such as 2027-01-31."""
    local = moment.astimezone()
    morning = local.date()
    if local.hour >= _EVENING_HOUR:
        morning += timedelta(days=1)
    return morning.isoformat()


def hour_of(night: str, hour: str) -> datetime:
    """Return the moment in a night at which the local clock shows `hour`, such as 06:30."""
    hours, minutes = map(int, hour.split(":"))
    moment = datetime.fromisoformat(night).replace(hour=hours, minute=minutes)
    if hours >= _EVENING_HOUR:
        moment -= timedelta(days=1)
    return moment.astimezone()


def seconds(duration: str) -> float:
    """Return the seconds in a duration such as `1h 30m`. Raises BadInput for any other text."""
    if not re.match(_DURATION, duration):
        raise BadInput(f"{duration!r} is not {_DURATION_HINT}")
    parts = re.findall(r"([\d.]+) ?([smhd])", duration.lower())
    return sum(float(amount) * _SECONDS_PER_UNIT[unit] for amount, unit in parts)


def format_duration(total: float) -> str:
    """Return a number of seconds as a duration such as `1h 30m`, which `seconds` reads back."""
    left = round(total)
    parts = []
    for unit, size in _SECONDS_PER_UNIT.items():
        amount, left = divmod(left, size)
        if amount:
            parts.append(f"{amount}{unit}")
    return " ".join(parts) or "0s"
