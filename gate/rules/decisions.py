"""The part of the trace that rules learn from."""

import re
from collections.abc import Container, Iterable

from msgspec.structs import replace

from gate.model.events import Decided, Event, NightClosed, Standing, Undone
from gate.storage import trace
from gate.storage.batch import Batch

NIGHTS = 90  # how far back rules look

# A quick filter, so that most lines need no decoding. A line that passes may still be of another type.
_MAY_MATTER = re.compile(rb'"(?:decided|undone|rule|reopen|reverted|adopt|night_opened|night_closed)"')


def read_recent(batch: Batch) -> list[Event]:
    """Return the recent events that bear on rules, without the answers that were taken back."""
    return without_undone(read_with_undone(batch))


def read_with_undone(batch: Batch) -> list[Event]:
    """Return the recent events that bear on rules, oldest first, with the batch's own events at the end."""
    paths = trace.paths(batch.store.home.traces)[-NIGHTS:]
    events = [_without_bulk(event) for event in trace.matching(paths, _MAY_MATTER)]
    return [*events, *batch.writes.events]


def without_undone(events: list[Event]) -> list[Event]:
    undone = undone_batches(events)
    return [event for event in events if not is_undone(event, undone)]


def _without_bulk(event: Event) -> Event:
    """Return the event without its copies of entries, which no rule reads. A night's close lists all that waits."""
    if isinstance(event, NightClosed):
        return replace(event, standing=Standing())
    if isinstance(event, Decided):
        return replace(event, before={})
    return event


def undone_batches(events: Iterable[Event]) -> set[int]:
    """Return the numbers of the batches of answers that the owner took back."""
    return {event.batch for event in events if isinstance(event, Undone)}


def is_undone(event: Event, undone: Container[int]) -> bool:
    """Whether the event is an answer in one of the `undone` batches. A merge cannot be taken back."""
    return isinstance(event, Decided) and event.batch in undone and event.answer != "merge"


def acting_rule_id(event: Event) -> str | None:
    """Return the id of the rule that caused an event, or None if no rule did."""
    role, _, name = event.actor.partition(":")
    return name if role == "rule" else None
