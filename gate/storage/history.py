"""Looking back through a home's trace. Everything that searches the past goes through here."""

import re
from collections.abc import Iterator
from typing import TypeVar

from fleet.home import Home
from gate.model.events import AnyEvent, Event
from gate.storage import trace

EventT = TypeVar("EventT", bound=Event)


def newest_first(home: Home, *, nights: int | None = None, since: str = "") -> Iterator[AnyEvent]:
    """Yield the readable events, newest first, of the last `nights` files or of those from the night `since` on.

    A file is read only when the caller gets that far back.
    """
    files = trace.paths(home.traces, since=since)
    if nights is not None:
        files = files[-nights:]
    for event in trace.backwards(files):
        if event is not None:
            yield event


def newest_matching(home: Home, pattern: re.Pattern[bytes]) -> Iterator[AnyEvent]:
    """Yield the events whose line has the pattern, newest first. No other line is decoded."""
    for path in reversed(trace.paths(home.traces)):
        yield from reversed(list(trace.matching([path], pattern)))


def latest(home: Home, *types: type[EventT]) -> EventT | None:
    """Return the newest event of any of these types."""
    for event in newest_first(home):
        if isinstance(event, types):
            return event
    return None
