"""What each class of work asked of the owner, and what it cost, counted from the trace."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import median

from msgspec import Struct, field

from fleet.home import Home
from gate.model.events import Decided, Event, Written, needs_owner
from gate.rules.decisions import acting_rule_id, without_undone
from gate.storage import trace


class ClassStats(Struct):
    """The figures of one class. `stats --json` prints these, so they are public.

    `repeats` counts the owner's answers that were the same as the last one to that question. `close_s` is the median
    time from filing to closing.
    """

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


def read_stats(home: Home, nights: int) -> tuple[list[ClassStats], int]:
    """Return the figures of the trace's last `nights` files, and how many of their lines cannot be read."""
    paths = trace.paths(home.traces)[-nights:]
    decoded = [trace.read(line, path) for path in paths for line in trace.lines(path)]
    events = [event for event in decoded if event]
    return by_class(events), len(decoded) - len(events)


def by_class(events: Sequence[Event]) -> list[ClassStats]:
    """Return the figures of each class in these events. The class that needed the owner most comes first."""
    events = without_undone(events)
    writes = [event for event in events if isinstance(event, Written)]
    decisions = [event for event in events if isinstance(event, Decided)]
    classes = {write.entry.cls for write in writes} | {decision.cls for decision in decisions}
    stats = {cls: ClassStats(cls) for cls in classes}
    _count_filed_and_closed(stats, writes)
    _count_costs(stats, writes)
    _count_answers(stats, decisions)
    for cls in _questions_to_owner(events):
        stats[cls].needed_owner += 1
    return sorted(stats.values(), key=lambda row: (-row.needed_owner, row.cls))


def _count_filed_and_closed(stats: dict[str, ClassStats], writes: list[Written]) -> None:
    """Fill in `filed`, `closed` and `close_s`. An entry that was reopened counts as closed only once it is again."""
    filed_at: dict[str, datetime] = {}
    closings: dict[str, Written] = {}
    for write in writes:
        entry = write.entry
        if entry.version == 1 and write.at:
            stats[entry.cls].filed += 1
            filed_at[entry.id] = write.at
        if entry.state in ("done", "dropped"):
            closings.setdefault(entry.id, write)
        else:
            closings.pop(entry.id, None)

    seconds_to_close = defaultdict(list)
    for id, closing in closings.items():
        stats[closing.entry.cls].closed += 1
        if id in filed_at and closing.at:
            seconds = (closing.at - filed_at[id]).total_seconds()
            seconds_to_close[closing.entry.cls].append(max(seconds, 0))
    for cls, times in seconds_to_close.items():
        stats[cls].close_s = median(times)


def _count_costs(stats: dict[str, ClassStats], writes: list[Written]) -> None:
    for write in writes:
        if not (write.attempt and write.attempt.usage):
            continue
        usage = write.attempt.usage
        row = stats[write.entry.cls]
        if usage.cost_usd is None:
            row.unpriced_tries += 1
        elif usage.notional:
            row.notional_usd = round(row.notional_usd + usage.cost_usd, 6)
        else:
            row.cost_usd = round(row.cost_usd + usage.cost_usd, 6)


def _count_answers(stats: dict[str, ClassStats], decisions: list[Decided]) -> None:
    """Fill in `by_rules` and `repeats`."""
    last_answers: dict[tuple[str, str], str] = {}
    for decision in decisions:
        if acting_rule_id(decision):
            stats[decision.cls].by_rules += 1
        elif decision.reason and decision.reason != "review":
            question = (decision.cls, decision.reason)
            if last_answers.get(question) == decision.answer:
                stats[decision.cls].repeats += 1
            last_answers[question] = decision.answer


def _questions_to_owner(events: Sequence[Event]) -> Iterator[str]:
    """Yield the class of each question that no rule took, whether it was answered or not. A review is no question."""
    last_reasons: dict[str, str | None] = {}
    unanswered_classes: dict[str, str] = {}  # by entry id
    for event in events:
        if isinstance(event, Written):
            entry = event.entry
            is_new_reason = entry.reason != last_reasons.get(entry.id) and event.verb not in ("undo", "snooze")
            if is_new_reason and needs_owner(entry.state, entry.reason):
                if entry.id in unanswered_classes:
                    yield unanswered_classes[entry.id]
                unanswered_classes[entry.id] = entry.cls
            last_reasons[entry.id] = entry.reason
        elif isinstance(event, Decided) and event.reason not in (None, "review"):
            unanswered_classes.pop(event.entry, None)
            if not acting_rule_id(event):
                yield event.cls
    yield from unanswered_classes.values()
