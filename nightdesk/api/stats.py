"""What each class of work asked of the owner, and what it cost. A pure function of events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import median

from msgspec import Struct, field

from gate.model.events import Decided, Event, Written
from gate.rules.decisions import rule_behind, without_undone


class Row(Struct):
    """`stats --json` prints these, so they are public. `close_s` is the median time from filing to closing."""

    cls: str = field(name="class")
    filed: int = 0
    closed: int = 0
    needed_owner: int = 0
    repeats: int = 0
    by_rules: int = 0
    close_s: float | None = None
    cost_usd: float = 0
    notional_usd: float = 0
    unpriced_tries: int = 0


def by_class(events: Sequence[Event]) -> list[Row]:
    """The class that needed the owner most comes first."""
    events = without_undone(events)
    writes = [event for event in events if isinstance(event, Written)]
    classes = {event.entry.cls for event in writes} | {event.cls for event in events if isinstance(event, Decided)}
    rows = {cls: Row(cls) for cls in classes}
    _count_lives(rows, writes)
    _count_costs(rows, writes)
    _count_repeats(rows, events)
    for cls in _questions_to_owner(events):
        rows[cls].needed_owner += 1
    return sorted(rows.values(), key=lambda row: (-row.needed_owner, row.cls))


def _count_lives(rows: dict[str, Row], writes: list[Written]) -> None:
    filed: dict[str, datetime] = {}
    closings: dict[str, Written] = {}
    for event in writes:
        entry = event.entry
        if entry.version == 1 and event.at:
            rows[entry.cls].filed += 1
            filed[entry.id] = event.at
        if entry.state in ("done", "dropped"):
            closings.setdefault(entry.id, event)
        else:
            closings.pop(entry.id, None)
    lengths = defaultdict(list)
    for id, event in closings.items():
        rows[event.entry.cls].closed += 1
        if id in filed and event.at:
            lengths[event.entry.cls].append(max((event.at - filed[id]).total_seconds(), 0))
    for cls, seconds in lengths.items():
        rows[cls].close_s = median(seconds)


def _count_costs(rows: dict[str, Row], writes: list[Written]) -> None:
    for event in writes:
        if usage := event.attempt and event.attempt.usage:
            row = rows[event.entry.cls]
            if usage.cost_usd is None:
                row.unpriced_tries += 1
            elif usage.notional:
                row.notional_usd = round(row.notional_usd + usage.cost_usd, 6)
            else:
                row.cost_usd = round(row.cost_usd + usage.cost_usd, 6)


def _count_repeats(rows: dict[str, Row], events: Sequence[Event]) -> None:
    last: dict[tuple[str, str], str] = {}
    for event in events:
        if isinstance(event, Decided) and rule_behind(event):
            rows[event.cls].by_rules += 1
        elif isinstance(event, Decided) and event.reason and event.reason != "review":
            rows[event.cls].repeats += last.get((event.cls, event.reason)) == event.answer
            last[event.cls, event.reason] = event.answer


def _questions_to_owner(events: Sequence[Event]) -> Iterator[str]:
    """The class of each question that no rule took, answered or not. A review is no question."""
    reasons: dict[str, str | None] = {}
    unanswered: dict[str, str] = {}
    for event in events:
        if isinstance(event, Written):
            entry = event.entry
            if entry.reason and entry.reason != reasons.get(entry.id) and event.verb not in ("undo", "snooze"):
                if entry.id in unanswered:
                    yield unanswered[entry.id]
                unanswered[entry.id] = entry.cls
            reasons[entry.id] = entry.reason
        elif isinstance(event, Decided) and event.reason not in (None, "review"):
            unanswered.pop(event.entry, None)
            if not rule_behind(event):
                yield event.cls
    yield from unanswered.values()
