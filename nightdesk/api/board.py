"""The queue by state, for the terminal and the page. `board --json` prints these records, so they are public."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from gate.model.entry import Entry
from gate.policy import plan
from gate.storage.batch import Batch

Name = Literal["needs_you", "review", "in_progress", "ready", "blocked", "snoozed", "proposals"]

_TITLES: dict[Name, str] = {
    "needs_you": "Needs you",
    "review": "In review",
    "in_progress": "In progress",
    "ready": "Ready",
    "blocked": "Blocked",
    "snoozed": "Snoozed",
    "proposals": "Proposals",
}
_WEEK = timedelta(days=7)


class Card(Struct):
    """`days` count from `since`. `overdue` is in progress for over a week. `detail` says what it waits for."""

    id: str
    version: int
    project: str
    title: str
    since: datetime
    days: int
    overdue: bool
    detail: str


class Column(Struct):
    name: Name
    title: str
    cards: list[Card]


class Board(Struct):
    """Every column is present, and each open entry is in one. `unreadable` names the files that are in none."""

    columns: list[Column]
    unreadable: list[str]


def board(batch: Batch) -> Board:
    """What is ready comes in the order of work, and all else oldest first."""
    listing = batch.listing()
    entries = listing.entries
    busy = [entry for entry in entries.values() if entry.locks and entry.state != "pending"]
    columns = {name: Column(name, title, []) for name, title in _TITLES.items()}
    for entry in sorted(entries.values(), key=lambda entry: (_since(entry, batch.now), entry.id)):
        name, detail = _place(entry, busy, batch)
        columns[name].cards.append(_card(entry, detail, batch.now))
    columns["ready"].cards.sort(key=lambda card: plan.rank(entries[card.id]))
    return Board(list(columns.values()), list(listing.unreadable))


def _place(entry: Entry, busy: list[Entry], batch: Batch) -> tuple[Name, str]:
    if entry.kind == "proposal":
        return "proposals", ""
    if entry.snoozed and entry.is_snoozed(batch.now):
        return "snoozed", f"until {entry.snoozed.astimezone():%Y-%m-%d %H:%M}"
    if entry.needs:
        return "needs_you", entry.why
    if entry.state == "review":
        return "review", (entry.review.url or entry.review.branch) if entry.review else ""
    if entry.state == "in_progress":
        return "in_progress", f"held by {'you' if entry.holder == 'owner' else entry.holder}"
    obstacle = plan.obstacle(entry, busy, batch)
    return ("blocked", obstacle) if obstacle else ("ready", "")


def _card(entry: Entry, detail: str, now: datetime) -> Card:
    since = _since(entry, now)
    overdue = entry.state == "in_progress" and now - since > _WEEK
    return Card(entry.id, entry.version, entry.project, entry.title, since, max(0, (now - since).days), overdue, detail)


def _since(entry: Entry, now: datetime) -> datetime:
    return entry.since or entry.created or now
