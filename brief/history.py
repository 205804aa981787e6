"""Counts, night by night, the entries that were filed, were closed and needed the owner."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import chain

from msgspec import Struct

from gate.model.events import AnyEvent, NightClosed, NightOpened, Written

NIGHTS = 30

_FILING_VERBS = ("add", "file", "propose")
# These can touch an entry that was closed long ago, which must not count as closed again.
_EDITING_VERBS = ("note", "edit", "rank")

# The entries that wait for the owner, each as its id and the time since when it has waited.
_Waits = set[tuple[str, datetime]]


class NightCount(Struct, kw_only=True):
    """The counts of one night and the day before it. `needed` counts entries that began to wait for the owner."""

    night: str
    filed: int = 0
    closed: int = 0
    needed: int = 0
    ran: bool = True


def count_nights(events_newest_first: Iterable[AnyEvent | None], night: str) -> list[NightCount]:
    """Return the counts of the 30 nights up to `night`, oldest first.

    No event is read beyond the last night before those.
    """
    last_day = date.fromisoformat(night)
    nights = [str(last_day - timedelta(days=age)) for age in reversed(range(NIGHTS))]
    writes_by_night, waits_by_night = _group_by_night(events_newest_first, nights[0])
    closings = _final_closings(sorted(chain(*writes_by_night.values()), key=lambda write: -write.seq))
    earlier_waits = next((waits for name, waits in waits_by_night.items() if name < nights[0]), set())
    counts = []
    for name in nights:
        writes = writes_by_night.get(name, [])
        waits = waits_by_night.get(name, earlier_waits)
        counts.append(
            NightCount(
                night=name,
                filed=len({write.entry.id for write in writes if write.verb in _FILING_VERBS}),
                closed=sum(closings.get(write.entry.id) is write for write in writes),
                needed=len(waits - earlier_waits),
                ran=name in writes_by_night,
            )
        )
        earlier_waits = waits
    return counts


def _final_closings(writes_newest_first: Iterable[Written]) -> dict[str, Written]:
    """Return the write that closed each entry, by its id. One that was undone, or reopened since, does not count."""
    closings = {}
    seen_open = set()
    for write in writes_newest_first:
        id = write.entry.id
        if write.entry.state not in ("done", "dropped"):
            seen_open.add(id)
        elif id not in seen_open and write.verb not in _EDITING_VERBS:
            closings[id] = write
    return closings


def _group_by_night(
    events_newest_first: Iterable[AnyEvent | None], first_night: str
) -> tuple[dict[str, list[Written]], dict[str, _Waits]]:
    """Return each night's writes, and what each night left waiting. A write by day belongs to the night after it."""
    writes: dict[str, list[Written]] = defaultdict(list)
    waits: dict[str, _Waits] = {}
    shared: dict[tuple[str, datetime], tuple[str, datetime]] = {}  # One copy of a wait serves all its nights.
    following_night = ""
    unassigned: list[Written] = []
    for event in events_newest_first:
        if isinstance(event, Written):
            unassigned.append(event)
            continue
        if isinstance(event, NightOpened):
            writes[event.night] += unassigned
        elif isinstance(event, NightClosed):
            writes[following_night] += unassigned
            writes.setdefault(event.night, [])
            left_waiting = event.standing.reviews + event.standing.decisions
            pairs = [(entry.id, entry.since) for entry in left_waiting]
            waits.setdefault(event.night, {shared.setdefault(pair, pair) for pair in pairs})
        else:
            continue
        following_night = event.night
        unassigned = []
        if event.night < first_night:
            break
    writes[following_night] += unassigned
    return writes, waits
