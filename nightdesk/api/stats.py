"""What each class of work asked of the owner, and what it cost, counted from the trace."""

import re
from collections import defaultdict
from copy import copy
from datetime import datetime
from statistics import median

from msgspec import Struct, field

from fleet.home import Home
from gate.model.events import Decided, Event, TryDiscarded, Usage, Written, needs_owner
from gate.rules.decisions import acting_rule_id, is_undone, undone_batches
from gate.storage import trace

_MAY_UNDO = re.compile(rb'"undone"')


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
    undone = undone_batches(trace.matching(paths, _MAY_UNDO))
    tally = Tally()
    unreadable = 0
    for path in paths:
        for line in trace.lines(path):
            event = trace.read(line, path)
            if event is None:
                unreadable += 1
            elif not is_undone(event, undone):
                tally.count(event)
    return tally.by_class(), unreadable


class Tally:
    """Counts events as they pass, oldest first, and keeps none of them."""

    def __init__(self) -> None:
        self._stats: dict[str, ClassStats] = {}
        self._last_answers: dict[tuple[str, str], str] = {}  # by class and reason
        self._filed_at: dict[str, datetime] = {}  # by entry id, as are the rest
        self._closings: dict[str, tuple[str, datetime | None]] = {}  # the class, and when it was closed
        self._last_reasons: dict[str, str] = {}
        self._unanswered_classes: dict[str, str] = {}

    def count(self, event: Event) -> None:
        if isinstance(event, Written):
            row = self._row(event.entry.cls)
            self._count_filing_and_closing(row, event)
            self._count_question(row, event)
            if event.attempt and event.attempt.usage:
                _count_cost(row, event.attempt.usage)
        elif isinstance(event, TryDiscarded) and event.attempt.usage:
            _count_cost(self._row(event.cls), event.attempt.usage)
        elif isinstance(event, Decided):
            self._count_answer(self._row(event.cls), event)

    def by_class(self) -> list[ClassStats]:
        """Return the figures of each class. The class that needed the owner most comes first."""
        stats = {cls: copy(row) for cls, row in self._stats.items()}
        for cls in self._unanswered_classes.values():
            stats[cls].needed_owner += 1
        seconds_to_close = defaultdict(list)
        for id, (cls, closed_at) in self._closings.items():
            stats[cls].closed += 1
            if id in self._filed_at and closed_at:
                seconds = (closed_at - self._filed_at[id]).total_seconds()
                seconds_to_close[cls].append(max(seconds, 0))
        for cls, times in seconds_to_close.items():
            stats[cls].close_s = median(times)
        return sorted(stats.values(), key=lambda row: (-row.needed_owner, row.cls))

    def _row(self, cls: str) -> ClassStats:
        return self._stats.setdefault(cls, ClassStats(cls))

    def _count_filing_and_closing(self, row: ClassStats, write: Written) -> None:
        """Note a filing or a closing. An entry that was reopened counts as closed only once it is again."""
        entry = write.entry
        if entry.version == 1 and write.at:
            row.filed += 1
            self._filed_at[entry.id] = write.at
        if entry.state in ("done", "dropped"):
            self._closings.setdefault(entry.id, (row.cls, write.at))
        else:
            self._closings.pop(entry.id, None)

    def _count_question(self, row: ClassStats, write: Written) -> None:
        """Note a new question to the owner. One that it replaces unanswered has needed the owner all the same."""
        entry = write.entry
        last_reason = self._last_reasons.pop(entry.id, None)
        is_new_reason = entry.reason != last_reason and write.verb not in ("undo", "snooze")
        if is_new_reason and needs_owner(entry.state, entry.reason):
            if entry.id in self._unanswered_classes:
                self._stats[self._unanswered_classes[entry.id]].needed_owner += 1
            self._unanswered_classes[entry.id] = row.cls
        if entry.reason:
            self._last_reasons[entry.id] = entry.reason

    def _count_answer(self, row: ClassStats, decision: Decided) -> None:
        """Count an answer as a rule's or as the owner's. A review is no question."""
        by_rule = acting_rule_id(decision)
        if by_rule:
            row.by_rules += 1
        if decision.reason is None or decision.reason == "review":
            return
        self._unanswered_classes.pop(decision.entry, None)
        if by_rule:
            return
        row.needed_owner += 1
        question = (decision.cls, decision.reason)
        if self._last_answers.get(question) == decision.answer:
            row.repeats += 1
        self._last_answers[question] = decision.answer


def _count_cost(row: ClassStats, usage: Usage) -> None:
    if usage.cost_usd is None:
        row.unpriced_tries += 1
    elif usage.notional:
        row.notional_usd = round(row.notional_usd + usage.cost_usd, 6)
    else:
        row.cost_usd = round(row.cost_usd + usage.cost_usd, 6)
