"""Notices a night that was killed after its closing event, but before its note was printed or sent.

The trace cannot show that, since printing a note leaves no event. So a marker file with the night's name exists from
just before the closing event until the note is out.
"""

from contextlib import suppress
from pathlib import Path

from fleet import files
from fleet.home import Home
from gate.model.events import Delivery, NightClosed, Outage
from gate.storage import history
from gate.storage.batch import Gate


def mark(home: Home, night: str) -> None:
    """Write the marker, if the disk allows."""
    with suppress(OSError):
        files.replace(_marker(home), night.encode())


def unmark(home: Home) -> None:
    with suppress(OSError):
        _marker(home).unlink()


def record_if_unsent(gate: Gate, tonight: str) -> None:
    """Record an outage for tonight's note if an earlier night left its marker and delivered nothing.

    Two cases need none: a rerun's note covers all of its night, and a run that never closed is reported as cut short.
    """
    marker = _marker(gate.home)
    if not marker.exists():
        return
    night = marker.read_text(errors="replace")
    if night == tonight:
        return
    last = history.latest(gate.home, NightClosed, Delivery)
    if isinstance(last, NightClosed) and last.night == night:
        gate.record_events(
            Outage(reason=f"the night of {night} was cut short before its note: nightdesk brief --date {night}")
        )
    unmark(gate.home)


def _marker(home: Home) -> Path:
    return home.work / "untold"
