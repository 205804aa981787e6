"""A note that was never given, because its night was killed between its closing event and its last word.

The trace cannot show that: to it, a note that is only printed looks like one that was not. So a mark with the night's
name stands from just before the closing event until the note is out.
"""

from contextlib import suppress
from pathlib import Path

from fleet import files
from fleet.home import Home
from gate.model.events import Delivery, NightClosed, Outage
from gate.storage import trace
from gate.storage.batch import Gate


def mark(home: Home, night: str) -> None:
    with suppress(OSError):
        files.replace(_path(home), night.encode())


def unmark(home: Home) -> None:
    with suppress(OSError):
        _path(home).unlink()


def own_up(gate: Gate, tonight: str) -> None:
    """A rerun's note tells all of its night, and a run that never closed is told as cut short."""
    path = _path(gate.home)
    if not path.exists() or (night := path.read_text(errors="replace")) == tonight:
        return
    events = trace.backwards(trace.paths(gate.home.traces))
    last = next((event for event in events if isinstance(event, NightClosed | Delivery)), None)
    if isinstance(last, NightClosed) and last.night == night:
        gate.tell(Outage(reason=f"the night of {night} was cut short before its note: nightdesk brief --date {night}"))
    unmark(gate.home)


def _path(home: Home) -> Path:
    return home.work / "untold"
