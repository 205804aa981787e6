"""What waits for the owner, and where that puts an entry on the board."""

from datetime import datetime
from typing import Literal, Protocol

from gate.model.entry import Entry
from gate.model.events import needs_owner
from gate.policy import expiry
from gate.storage.batch import Batch

Column = Literal["closed", "snoozed", "needs_you", "proposals", "review", "in_progress", "pending"]


class EntryStatus(Protocol):
    """The fields that decide an entry's column. An `Entry` has them, and so has its summary from a remote desk."""

    @property
    def kind(self) -> str: ...
    @property
    def state(self) -> str: ...
    @property
    def reason(self) -> str | None: ...
    @property
    def snoozed(self) -> datetime | None: ...


def column_of(entry: EntryStatus, now: datetime) -> Column:
    """Return the one place in which lists, the board and the note show an entry. The first that applies wins."""
    if entry.state in ("done", "dropped"):
        return "closed"
    if entry.snoozed and now < entry.snoozed:
        return "snoozed"
    if needs_owner(entry.state, entry.reason):
        return "needs_you"
    if entry.kind == "proposal":
        return "proposals"
    if entry.state == "review":
        return "review"
    return "in_progress" if entry.state == "in_progress" else "pending"


def open_question(batch: Batch, entry: Entry) -> str | None:
    """Return what the owner has to decide about an entry, snoozed or not: its reason, `review` or `overdue`."""
    if needs_owner(entry.state, entry.reason):
        return entry.reason
    if entry.state == "review":
        return "review"
    return "overdue" if expiry.is_overdue(batch, entry) else None


def question_to_ask(batch: Batch, entry: Entry) -> str | None:
    """Return the entry's open question, unless the entry is snoozed."""
    return None if entry.is_snoozed(batch.now) else open_question(batch, entry)
