"""The part of the trace that rules learn from."""

import re
from collections.abc import Sequence

from gate.model.events import Decided, Event, NightOpened, Undone
from gate.storage import trace
from gate.storage.batch import Batch

NIGHTS = 90

# A sieve only, so that most lines need no decoding. What passes it is still told apart by its type.
_WANTED = re.compile(rb'"(?:decided|undone|rule|reopen|adopt|night_opened|night_closed)"')


def read(batch: Batch) -> list[Event]:
    """Oldest first, with the batch's own events at the end."""
    files = trace.paths(batch.store.home.traces)[-NIGHTS:]
    lines = (line for path in files for line in trace.lines(path) if _WANTED.search(line))
    return without_undone([*filter(None, map(trace.decode, lines)), *batch.writes.events])


def without_undone(events: Sequence[Event]) -> list[Event]:
    undone = {event.batch for event in events if isinstance(event, Undone)}
    return [e for e in events if not (isinstance(e, Decided) and e.batch in undone and e.answer != "merge")]


def paused(events: Sequence[Event]) -> list[str]:
    """The projects that the latest night leaves alone."""
    return next((event.paused for event in reversed(events) if isinstance(event, NightOpened)), [])


def rule_behind(event: Event) -> str | None:
    role, _, name = event.actor.partition(":")
    return name if role == "rule" else None
