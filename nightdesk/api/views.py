"""Entries as programs see them. These fields are public: add to them, and never take one away."""

from datetime import datetime
from typing import Any

import msgspec

from gate.model.entry import Entry
from gate.model.entry_file import EntryFile


class EntrySummary(msgspec.Struct, gc=False):
    """An entry as `list` gives it."""

    id: str
    kind: str
    project: str
    title: str
    cls: str = msgspec.field(name="class")
    state: str
    needs: str | None
    reason: str | None
    why: str | None
    version: int
    holder: str | None
    assignee: str | None
    fruitless: int
    branch: str | None
    url: str | None
    priority: int
    after: list[str]
    snoozed: datetime | None
    since: datetime | None


def summary(entry: Entry) -> EntrySummary:
    review = entry.review
    return EntrySummary(  # by position, which is three times as fast
        entry.id,
        entry.kind,
        entry.project,
        entry.title,
        entry.cls,
        entry.state,
        entry.needs,
        entry.reason,
        entry.why or None,
        entry.version,
        entry.holder,
        entry.assignment.to if entry.assignment and entry.is_open else None,
        entry.fruitless,
        review.branch if review else None,
        review.url if review else None,
        entry.priority,
        entry.after,
        entry.snoozed,
        entry.since,
    )


def whole(entry_file: EntryFile) -> dict[str, Any]:
    entry, body = entry_file.entry, entry_file.body
    short: dict[str, Any] = msgspec.to_builtins(summary(entry), builtin_types=[datetime])
    return short | {
        "contract": entry.contract,
        "verify": entry.verify,
        "check_only": entry.check_only,
        "locks": entry.locks,
        "protect": entry.protect,
        "estimate": entry.estimate,
        "retry_safe": entry.retry_safe,
        "key": entry.key,
        "returns": entry.returns,
        "by": entry.by,
        "lease_until": entry.lease.until if entry.lease else None,
        "assigned_until": entry.assignment.until if entry.assignment else None,
        "accepted": entry.accepted and msgspec.structs.asdict(entry.accepted),
        "misses": entry.misses,
        "message": message(entry),
        "approved": entry.approved is not None,
        "facts": body.facts,
        "proposal": body.read("Proposal") or None,
        "proposal_stale": entry_file.proposal_is_stale,
        "result": body.read("Result") or None,
        "notes": body.notes,
        "attempts": body.attempts,
    }


def message(entry: Entry) -> dict[str, Any] | None:
    return msgspec.structs.asdict(entry.message) if entry.message else None
