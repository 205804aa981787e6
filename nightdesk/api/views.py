"""Entries as programs see them. These fields are public: add to them, and never take one away."""

from datetime import datetime
from typing import Any

import msgspec

from gate.model.entry import Entry, state_in_words
from gate.model.entry_file import EntryFile
from gate.policy.questions import column_of

JsonObject = dict[str, Any]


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
    flags: list[str] = []
    culprit: str | None = None


def summary(entry: Entry) -> EntrySummary:
    """Return an entry as `list` gives it.

    The values go by position, in the order of the class's fields. Keywords make a long `list` a tenth slower.
    """
    review = entry.review
    return EntrySummary(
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
        review.flags if review else [],
        entry.culprit,
    )


def in_full(entry_file: EntryFile) -> JsonObject:
    """Return an entry as `show` gives it: the summary's fields, the other terms, and the prose."""
    entry = entry_file.entry
    body = entry_file.body
    summary_fields: JsonObject = msgspec.to_builtins(summary(entry), builtin_types=[datetime])
    return summary_fields | {
        "contract": entry.contract,
        "verify": entry.verify,
        "run": entry.run,
        "measure": msgspec.structs.asdict(entry.measure) if entry.measure else None,
        "chore": entry.chore.name if entry.chore else None,
        "tests": entry.tests,
        "new_test": entry.new_test,
        "repeat": entry.repeat_runs,
        "unverified": entry.unverified,
        "kept_work": entry.kept_work is not None,
        "needs_approval": entry.push_needs_approval,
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
        "accepted": msgspec.structs.asdict(entry.accepted) if entry.accepted else None,
        "misses": entry.misses,
        "message": msgspec.structs.asdict(entry.message) if entry.message else None,
        "approved": entry.approved is not None,
        "facts": body.facts,
        "proposal": body.read("Proposal") or None,
        "proposal_stale": entry_file.proposal_is_stale,
        "result": body.read("Result") or None,
        "notes": body.notes,
        "attempts": body.attempts,
    }


def describe_contract(entry: JsonObject) -> str | None:
    """Return what the contract asks, unless its `verify` or its findings say it all."""
    measure = entry.get("measure") or {}
    recipe = f"the recipe of the chore {entry.get('chore')}"
    descriptions = {
        "run": f"The desk itself runs {entry.get('run') or recipe}",
        "measure": f"The command {measure.get('command')} must print a {measure.get('goal')} number",
        "new-test": "The work must add a test that fails without it",
        "repeat": f"Its command must pass {entry.get('repeat')} times in a row",
        "unverified": "No test shows this work, so its review is flagged",
    }
    return descriptions.get(entry["contract"])


def describe_status(entry: EntrySummary, now: datetime) -> str:
    """Return the few words that a list gives for an entry's state, such as `needs you` or `held by ann`."""
    column = column_of(entry, now)
    if column == "snoozed":
        return f"snoozed until {entry.snoozed:%Y-%m-%d}"
    if column == "needs_you":
        return "needs you"
    if column == "proposals":
        return "proposal"
    if column == "review" and entry.flags:
        return "flagged review"
    if column == "pending" and entry.assignee:
        return f"for {entry.assignee}"
    return f"held by {entry.holder}" if entry.holder else state_in_words(entry.state)
