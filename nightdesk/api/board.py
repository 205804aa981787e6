"""The queue by state, for the terminal and the page. `board --json` prints these records, so they are public."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from fleet.home import Home
from gate.model.entry import Entry
from gate.policy import expiry, plan
from gate.policy.questions import column_of
from gate.storage.batch import Batch, Gate

ColumnName = Literal["needs_you", "review", "in_progress", "ready", "blocked", "snoozed", "proposals"]

_TITLES: dict[ColumnName, str] = {
    "needs_you": "Needs you",
    "review": "In review",
    "in_progress": "In progress",
    "ready": "Ready",
    "blocked": "Blocked",
    "snoozed": "Snoozed",
    "proposals": "Proposals",
}


class Card(Struct):
    """One entry on the board.

    `days` count from `since`. `overdue` means held for over a week with no renewal. `detail` says what it waits for.
    """

    id: str
    version: int
    project: str
    title: str
    since: datetime
    days: int
    overdue: bool
    detail: str


class BoardColumn(Struct):
    name: ColumnName
    title: str
    cards: list[Card]


class Board(Struct):
    """Every column, empty or not. Each open entry is in one, and `unreadable` names the files that are in none."""

    columns: list[BoardColumn]
    unreadable: list[str]


def read_board(home: Home) -> Board:
    """Return the board. Ready entries come in the order of work, and all others oldest first."""
    columns = {name: BoardColumn(name, title, []) for name, title in _TITLES.items()}
    with Gate(home).batch() as batch:
        listing = batch.listing()
        entries = listing.entries
        lock_holders = [entry for entry in entries.values() if entry.locks and entry.state != "pending"]
        oldest_first = sorted(entries.values(), key=lambda entry: (_since(entry, batch.now), entry.id))
        for entry in oldest_first:
            name, detail = _column_and_detail(batch, entry, lock_holders)
            columns[name].cards.append(_make_card(batch, entry, detail))
    columns["ready"].cards.sort(key=lambda card: plan.urgency_key(entries[card.id]))
    return Board(list(columns.values()), list(listing.unreadable))


def _column_and_detail(batch: Batch, entry: Entry, lock_holders: list[Entry]) -> tuple[ColumnName, str]:
    """Return an open entry's column, and what it waits for. The board parts `pending` into ready and blocked."""
    match column_of(entry, batch.now):
        case "snoozed" if entry.snoozed:
            return "snoozed", f"until {entry.snoozed.astimezone():%Y-%m-%d %H:%M}"
        case "needs_you":
            return "needs_you", entry.why
        case "proposals":
            return "proposals", ""
        case "review" if entry.flags:
            return "review", f"flagged: {'; '.join(entry.flags)}"
        case "review" if entry.review:
            return "review", entry.review.url or entry.review.branch
        case "review":
            return "review", ""
        case "in_progress":
            holder = "you" if entry.holder == "owner" else entry.holder
            return "in_progress", f"held by {holder}"
    obstacle = plan.why_not_ready(entry, lock_holders, batch)
    return ("blocked", obstacle) if obstacle else ("ready", "")


def _make_card(batch: Batch, entry: Entry, detail: str) -> Card:
    since = _since(entry, batch.now)
    return Card(
        id=entry.id,
        version=entry.version,
        project=entry.project,
        title=entry.title,
        since=since,
        days=max(0, (batch.now - since).days),
        overdue=expiry.is_overdue(batch, entry),
        detail=detail,
    )


def _since(entry: Entry, now: datetime) -> datetime:
    """Return when the entry came into its present state."""
    return entry.since or entry.created or now
