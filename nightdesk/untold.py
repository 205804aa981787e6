"""A note that was never given, because its night was killed between its closing event and its last word.

The trace cannot show that: to it, a note that is only printed looks like one that was not. So a mark stands from the
start of a run until its note is out.
"""

from contextlib import suppress
from pathlib import Path

from fleet import files
from fleet.home import Home
from gate import trace
from gate.door import Gate
from gate.events import Delivery, NightClosed, NightOpened, Outage


def own_up(gate: Gate, night: str) -> None:
    """Before `night` opens. A rerun's note tells all of its night, and one that never closed is told as cut short."""
    mark = _mark(gate.home)
    if mark.exists() and (last := _closed_and_unsent(gate.home)) not in (None, night):
        gate.tell(Outage(reason=f"the night of {last} was cut short before its note: `nightdesk brief --date {last}`"))
    with suppress(OSError):
        files.replace(mark, b"")


def told(home: Home) -> None:
    with suppress(OSError):
        _mark(home).unlink()


def _closed_and_unsent(home: Home) -> str | None:
    for event in trace.backwards(trace.paths(home.traces)):
        if isinstance(event, NightClosed):
            return event.night
        if isinstance(event, NightOpened | Delivery):
            break
    return None


def _mark(home: Home) -> Path:
    return home.work / "untold"
