"""How many entries were filed, were closed and needed the owner, night by night."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from msgspec import Struct

from gate.model.events import AnyEvent, NightClosed, NightOpened, Written

NIGHTS = 30


class NightCount(Struct, kw_only=True):
    """A night with the day before it. `needed` counts the entries that came to wait for a review or a decision."""

    night: str
    filed: int = 0
    closed: int = 0
    needed: int = 0
    ran: bool = True


def history(events_newest_first: Iterable[AnyEvent | None], night: str) -> list[NightCount]:
    """The 30 nights up to `night`, oldest first. No event is read beyond the last night before them."""
    nights = [str(date.fromisoformat(night) - timedelta(days=age)) for age in reversed(range(NIGHTS))]
    writes, waiting = _by_night(events_newest_first, nights[0])
    told = next((entries for name, entries in waiting.items() if name < nights[0]), set())
    counts = []
    for name in nights:
        own, waits = writes.get(name, []), waiting.get(name, told)
        counts.append(
            NightCount(
                night=name,
                filed=len({w.entry.id for w in own if w.verb in ("add", "file", "propose")}),
                closed=len({w.entry.id for w in own if w.entry.state in ("done", "dropped") and w.verb not in _EDITS}),
                needed=len(waits - told),
                ran=name in writes,
            )
        )
        told = waits
    return counts


# These can touch an entry that was closed long ago.
_EDITS = ("note", "edit", "rank")


def _by_night(
    events_newest_first: Iterable[AnyEvent | None], first: str
) -> tuple[dict[str, list[Written]], dict[str, set[tuple[str, datetime]]]]:
    """Each night's writes, and what it left waiting. A write by day belongs to the night after it."""
    writes: dict[str, list[Written]] = defaultdict(list)
    waiting: dict[str, set[tuple[str, datetime]]] = {}
    later, since = "", []
    for event in events_newest_first:
        if isinstance(event, Written):
            since.append(event)
        elif isinstance(event, NightOpened | NightClosed):
            writes[event.night if isinstance(event, NightOpened) else later] += since
            writes.setdefault(event.night, [])
            later, since = event.night, []
            if isinstance(event, NightClosed):
                left = event.standing.reviews + event.standing.decisions
                waiting.setdefault(event.night, {(entry.id, entry.since) for entry in left})
            if event.night < first:
                break
    writes[later] += since
    return writes, waiting
