"""The queue's standing, which a night's closing event records for the note."""

from collections.abc import Callable, Container
from typing import Literal, NamedTuple

from gate.model.entry import Entry
from gate.model.events import Standing, Waiting
from gate.policy import plan, questions
from gate.storage import journal
from gate.storage.batch import Batch


class Prospect(NamedTuple):
    """When a worker will come for an entry, as things stand."""

    when: Literal["night", "day", "never"]
    why: str = ""


TONIGHT = Prospect("night")


def take(
    batch: Batch, prospect: Callable[[Entry], Prospect], projects: Container[str] | None, rule_faults: list[str]
) -> Standing:
    """`projects` are those of the config, or None where it could not be read."""
    listing = batch.listing()
    entries = sorted(listing.entries.values(), key=lambda entry: entry.id)
    tasks = [entry for entry in entries if entry.kind == "task"]
    awake = [entry for entry in tasks if not entry.is_snoozed(batch.now)]
    lost = {e.id: e.project for e in tasks if projects is not None and e.project not in projects}
    addressees = {entry.assignment.to for entry in tasks if entry.assignment}
    ready = [(entry, prospect(entry)) for entry in plan.ready(tasks, batch, addressees) if entry.id not in lost]

    def waiting(entry: Entry, why: str = "") -> Waiting:
        review = entry.review
        return Waiting(
            id=entry.id,
            project=entry.project,
            title=entry.title,
            cls=entry.cls,
            since=entry.since or batch.now,
            findings=sum(not finding.spared for finding in entry.findings),
            reason=entry.reason,
            why=why or entry.why,
            holder=entry.holder,
            branch=review.branch if review else None,
            url=review.url if review else None,
            published=bool(review and review.published),
            repaired=bool(review and review.repaired),
        )

    return Standing(
        reviews=[waiting(entry) for entry in awake if entry.state == "review"],
        decisions=[waiting(entry) for entry in entries if questions.column_of(entry, batch.now) == "needs_you"],
        untakeable=[waiting(entry, why) for entry, (when, why) in ready if when == "never"],
        by_day=[waiting(entry, why) for entry, (when, why) in ready if when == "day"],
        overdue=[waiting(entry) for entry in tasks if questions.question_to_ask(batch, entry) == "overdue"],
        faults=[
            *listing.unreadable,
            *journal.unapplied(batch.store.home),
            *rule_faults,
            *plan.faults(listing.entries, batch.state_of),
            *(f"queue/{id}.md: no project is called {name!r}" for id, name in lost.items()),
        ],
        pending=sum(entry.state == "pending" for entry in tasks),
        in_progress=sum(entry.state == "in_progress" for entry in tasks),
        snoozed=len(tasks) - len(awake),
        proposals=len(entries) - len(tasks),
    )
