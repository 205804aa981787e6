"""The summary of the queue that a night's closing event records, and from which the note is written."""

from collections.abc import Callable, Container
from datetime import datetime
from typing import Literal, NamedTuple

from gate.model.entry import Entry
from gate.model.events import Standing, Waiting
from gate.policy import answers, plan, questions
from gate.storage import journal
from gate.storage.batch import Batch


class WhenTaken(NamedTuple):
    """When some worker will take a ready entry, as things stand. `why` explains `day` and `never`."""

    when: Literal["night", "day", "never"]
    why: str = ""


TONIGHT = WhenTaken("night")


def build_standing(
    batch: Batch, prospect: Callable[[Entry], WhenTaken], projects: Container[str] | None, rule_faults: list[str]
) -> Standing:
    """Return the summary of the queue as it stands.

    `prospect` says when a ready entry will be taken. `projects` are the config's, or None if it could not be read.
    """
    now = batch.now
    listing = batch.listing()
    entries = sorted(listing.entries.values(), key=lambda entry: entry.id)
    tasks = [entry for entry in entries if entry.kind == "task"]
    awake = [entry for entry in tasks if not entry.is_snoozed(now)]

    untakeable = []
    by_day = []
    assigned_workers = {entry.assignment.to for entry in tasks if entry.assignment}
    for entry in plan.ready(tasks, batch, assigned_workers):
        if projects is not None and entry.project not in projects:
            continue
        when, why = prospect(entry)
        if when == "never":
            untakeable.append(_as_waiting(entry, now, why))
        elif when == "day":
            by_day.append(_as_waiting(entry, now, why))

    return Standing(
        reviews=[_as_waiting(entry, now) for entry in awake if entry.state == "review"],
        decisions=[_as_waiting(entry, now) for entry in entries if questions.column_of(entry, now) == "needs_you"],
        untakeable=untakeable,
        by_day=by_day,
        overdue=[_as_waiting(entry, now) for entry in tasks if questions.question_to_ask(batch, entry) == "overdue"],
        faults=find_faults(batch, projects, rule_faults),
        pending=len([entry for entry in tasks if entry.state == "pending"]),
        in_progress=len([entry for entry in tasks if entry.state == "in_progress"]),
        snoozed=len(tasks) - len(awake),
        proposals=len(entries) - len(tasks),
    )


def find_faults(batch: Batch, projects: Container[str] | None, rule_faults: list[str]) -> list[str]:
    """Return what is wrong with the files of the queue and the rules."""
    listing = batch.listing()
    tasks = sorted((entry for entry in listing.entries.values() if entry.kind == "task"), key=lambda entry: entry.id)
    strays = [entry for entry in tasks if projects is not None and entry.project not in projects]
    return [
        *listing.unreadable,
        *journal.unapplied_writes(batch.store.home),
        *rule_faults,
        *plan.dependency_faults(listing.entries, batch.state_of),
        *(f"queue/{entry.id}.md: no project is called {entry.project!r}" for entry in strays),
    ]


def _as_waiting(entry: Entry, now: datetime, why: str = "") -> Waiting:
    review = entry.review
    return Waiting(
        id=entry.id,
        project=entry.project,
        title=entry.title,
        cls=entry.cls,
        since=entry.since or now,
        findings=len([finding for finding in entry.findings if not finding.spared]),
        reason=entry.reason,
        why=why or entry.why,
        holder=entry.holder,
        branch=review.branch if review else None,
        url=review.url if review else None,
        published=review.published if review else False,
        repaired=review.repaired if review else False,
        flags=entry.flags,
        needs_approval=entry.push_needs_approval,
        kept_work=answers.can_approve_kept_work(entry, entry.reason),
    )
