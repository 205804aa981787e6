"""The part of the trace that rules learn from."""

import re
from collections.abc import Sequence

from gate.model.events import Decided, Event, NightOpened, Undone
from gate.storage import trace
from gate.storage.batch import Batch

NIGHTS = 90  # how far back rules look

# A quick filter, so that most lines need no decoding. A line that passes may still be of another type.
_MAY_MATTER = re.compile(rb'"(?:decided|undone|rule|reopen|adopt|night_opened|night_closed)"')


def read_recent(batch: Batch) -> list[Event]:
    """Return the recent events that bear on rules, oldest first, with the batch's own events at the end."""
    events: list[Event] = []
    for path in trace.paths(batch.store.home.traces)[-NIGHTS:]:
        for line in filter(_MAY_MATTER.search, trace.lines(path)):
            event = trace.decode(line)
            if event:
                events.append(event)
    return without_undone(events + batch.writes.events)


def without_undone(events: Sequence[Event]) -> list[Event]:
    """Return the events without the answers that the owner took back. A merge cannot be taken back."""
    undone_batches = {event.batch for event in events if isinstance(event, Undone)}

    def is_undone(event: Event) -> bool:
        return isinstance(event, Decided) and event.batch in undone_batches and event.answer != "merge"

    return [event for event in events if not is_undone(event)]


def paused_projects(events: Sequence[Event]) -> list[str]:
    """Return the projects that the latest night leaves alone."""
    for event in reversed(events):
        if isinstance(event, NightOpened):
            return event.paused
    return []


def acting_rule_id(event: Event) -> str | None:
    """Return the id of the rule that caused an event, or None if no rule did."""
    role, _, name = event.actor.partition(":")
    return name if role == "rule" else None
