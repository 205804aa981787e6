"""The queue by state, for the terminal and the page. `board --json` prints these records, so they are public."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct, field

from brief.text import plural
from fleet.home import Home
from gate.model.entry import Entry
from gate.policy import expiry, plan
from gate.policy.questions import column_of
from gate.storage import index
from gate.storage.batch import Batch, Gate
from nightdesk.api import search
from nightdesk.api.paging import take_page
from nightdesk.api.waiting import Cause, Wait, Waits, describe_end

ColumnName = Literal["needs_you", "review", "in_progress", "ready", "blocked", "snoozed", "proposals", "closed"]

TITLES: dict[ColumnName, str] = {
    "needs_you": "Needs you",
    "review": "In review",
    "in_progress": "In progress",
    "ready": "Ready",
    "blocked": "Blocked",
    "snoozed": "Snoozed",
    "proposals": "Proposals",
    "closed": "Closed",
}


class Card(Struct):
    """One entry on the board.

    `days` count from `since`. `overdue` means held for over a week with no renewal. `detail` says what it waits for. A
    blocked one has that as a `cause` too, and in `waits_for` the id of any entry that it names.
    A `stuck` entry has `failed_tries` since its last retry.
    """

    id: str
    version: int
    project: str
    title: str
    since: datetime
    days: int
    overdue: bool
    detail: str
    cls: str = field(name="class")
    cause: Cause | None
    waits_for: str | None
    stuck: bool
    failed_tries: int

    @property
    def stuck_mark(self) -> str:
        """The words that mark a stuck entry, or none."""
        if self.failed_tries:
            return f"Stuck: {plural(self.failed_tries, 'failed try', 'failed tries')}"
        return "Stuck" if self.stuck else ""


class BoardColumn(Struct):
    name: ColumnName
    title: str
    cards: list[Card]


class Board(Struct):
    """Every column, empty or not, and `closed` only if it has a card.

    Each open entry is in one, and `unreadable` names the files that are in none.
    """

    columns: list[BoardColumn]
    unreadable: list[str]


class BoardFilter(NamedTuple):
    """Which entries to show. Each word of `text` must occur in an entry's id, title, project, class or reason."""

    text: str = ""
    project: str | None = None
    column: ColumnName | None = None
    stuck: bool = False

    @property
    def takes_closed(self) -> bool:
        return bool(self.text) or self.column == "closed"


class BoardPage(NamedTuple):
    """One page of a board with `total` entries. `projects` are all that have an open entry, or one that was found.

    `counts` say how many entries the filter would give with each column, and `stuck` how many with `stuck` set.
    """

    board: Board
    number: int
    pages: int
    total: int
    counts: Counter[ColumnName]
    stuck: int
    projects: list[str]


class _PlacedEntry(NamedTuple):
    entry: Entry
    column: ColumnName
    detail: str = ""
    wait: Wait | None = None


def read_board(home: Home, wanted: BoardFilter) -> Board:
    """Return the board. Ready entries come in the order of work, closed ones newest first, and others oldest first."""
    with Gate(home).batch() as batch:
        found = _find(home, batch, wanted)
        return _build_board(batch, _narrow(found, wanted.column, stuck=wanted.stuck))


def read_board_page(home: Home, wanted: BoardFilter, number: int, size: int) -> BoardPage:
    """Return one page of the board, counted from 1. A number past the end gives the last."""
    with Gate(home).batch() as batch:
        found = _find(home, batch, wanted)
        shown = _narrow(found, wanted.column, stuck=wanted.stuck)
        page = take_page(shown, number, size)
        projects = {entry.project for entry in [*batch.listing().entries.values(), *(each.entry for each in found)]}
        return BoardPage(
            board=_build_board(batch, page.rows),
            number=page.number,
            pages=page.last,
            total=len(shown),
            counts=Counter(placed.column for placed in _narrow(found, None, stuck=wanted.stuck)),
            stuck=len(_narrow(found, wanted.column, stuck=True)),
            projects=sorted(projects, key=search.fold),
        )


def _find(home: Home, batch: Batch, wanted: BoardFilter) -> list[_PlacedEntry]:
    """Return the entries that have the filter's project and words, in the board's order."""
    waits = Waits(home, batch)
    words = search.words_of(wanted.text)
    by_id = batch.listing().entries  # This comes first, since it moves to closed/ what was closed by hand.
    if wanted.takes_closed:
        by_id = index.closed_entries(batch.store).entries | by_id
    entries = [entry for entry in by_id.values() if wanted.project in (None, entry.project)]
    entries.sort(key=lambda entry: (_since(entry, batch.now), entry.id))
    by_column: dict[ColumnName, list[_PlacedEntry]] = {name: [] for name in TITLES}
    for entry in entries:
        placed = _place(entry, waits, batch.now)
        texts = (entry.id, entry.title, entry.project, entry.cls, entry.reason or "", placed.detail)
        if search.has_all(words, texts):
            by_column[placed.column].append(placed)
    by_column["ready"].sort(key=lambda placed: plan.urgency_key(placed.entry))
    by_column["closed"].reverse()
    return [placed for column in by_column.values() for placed in column]


def _narrow(found: list[_PlacedEntry], column: ColumnName | None, *, stuck: bool) -> list[_PlacedEntry]:
    in_column = [placed for placed in found if column in (None, placed.column)]
    return [placed for placed in in_column if plan.is_stuck(placed.entry)] if stuck else in_column


def _place(entry: Entry, waits: Waits, now: datetime) -> _PlacedEntry:
    """Return an entry's column, and what it waits for. The board parts `pending` into ready and blocked."""
    if not entry.is_open:
        return _PlacedEntry(entry, "closed", entry.state)
    match column_of(entry, now):
        case "snoozed":
            return _PlacedEntry(entry, "snoozed", describe_end(entry.snoozed))
        case "needs_you":
            return _PlacedEntry(entry, "needs_you", entry.why)
        case "proposals":
            return _PlacedEntry(entry, "proposals")
        case "review" if entry.flags:
            return _PlacedEntry(entry, "review", f"flagged: {'; '.join(entry.flags)}")
        case "review" if entry.review:
            return _PlacedEntry(entry, "review", entry.review.url or entry.review.branch)
        case "review":
            return _PlacedEntry(entry, "review")
        case "in_progress":
            holder = "you" if entry.holder == "owner" else entry.holder
            return _PlacedEntry(entry, "in_progress", f"held by {holder}")
    wait = waits.of(entry)
    if wait:
        return _PlacedEntry(entry, "blocked", wait.why, wait)
    return _PlacedEntry(entry, "ready", waits.who_by_day(entry))


def _build_board(batch: Batch, shown: Sequence[_PlacedEntry]) -> Board:
    columns = {name: BoardColumn(name, title, []) for name, title in TITLES.items()}
    for placed in shown:
        columns[placed.column].cards.append(_make_card(batch, placed))
    if not columns["closed"].cards:
        del columns["closed"]
    return Board(list(columns.values()), list(batch.listing().unreadable))


def _make_card(batch: Batch, placed: _PlacedEntry) -> Card:
    entry = placed.entry
    since = _since(entry, batch.now)
    is_stuck = plan.is_stuck(entry)
    return Card(
        id=entry.id,
        version=entry.version,
        project=entry.project,
        title=entry.title,
        since=since,
        days=max(0, (batch.now - since).days),
        overdue=expiry.is_overdue(batch, entry),
        detail=placed.detail,
        cls=entry.cls,
        cause=placed.wait.cause if placed.wait else None,
        waits_for=placed.wait.entry if placed.wait else None,
        stuck=is_stuck,
        failed_tries=_count_failed_tries(batch, entry.id) if is_stuck else 0,
    )


def _count_failed_tries(batch: Batch, id: str) -> int:
    entry_file = batch.find_readable(id)
    attempts = entry_file.body.counted_attempts if entry_file else []
    return len([attempt for attempt in attempts if attempt.outcome in ("fruitless", "interrupted")])


def _since(entry: Entry, now: datetime) -> datetime:
    """Return when the entry came into its present state."""
    return entry.since or entry.created or now
