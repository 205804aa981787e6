"""Seeing to it that an entry which an answer sends back to the queue will be worked, or that the owner is told.

The drain is slow to import, and most answers need none of it, so each function imports what it uses.
"""

from msgspec.structs import replace

from fleet.errors import DeskError
from fleet.home import Home
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused
from gate.storage.batch import Batch
from gate.verbs.deciding import Decision
from nightdesk.runtime import config


def with_repair_if_needed(home: Home, batch: Batch, decision: Decision) -> Decision:
    """Return the decision. The retry of a repair is left to a worker, and to the repair itself if there is none."""
    entry_file = batch.find_readable(decision.id) if decision.answer == "retry" else None
    if not entry_file or not entry_file.entry.review or not entry_file.entry.review.repaired:
        return decision
    from drain.schedule.eligibility import Eligibility

    for_worker = replace(entry_file.entry, state="pending", review=None, repair_failed=True)
    try:
        prospect = Eligibility(config.load(home)).prospect(for_worker, batch.now)
    except DeskError:
        return decision
    return decision._replace(by_repair=prospect.when == "never")


def require_workers(home: Home, answered: list[EntryFile], decisions: list[Decision]) -> None:
    """Raise Refused for a revision that no night would try, since its review could not be merged meanwhile."""
    for entry_file, decision in zip(answered, decisions, strict=True):
        if decision.answer == "revise":
            from drain.reviews.revision import why_no_worker

            why_not = why_no_worker(config.load(home), entry_file.entry)
            if why_not:
                raise Refused(f"not sent back, because {why_not}")


def why_never_worked(home: Home, answered: list[EntryFile], decisions: list[Decision]) -> dict[str, str]:
    """Return, by id, a warning for each of these entries that now waits until the owner changes something."""
    pairs = zip(answered, decisions, strict=True)
    ids = [each.entry.id for each, decision in pairs if decision.answer in ("retry", "revise", "approve")]
    if not ids:
        return {}
    from nightdesk.api.waiting import read_waits

    try:
        waits = read_waits(home, ids)
    except (DeskError, OSError):
        return {}  # The answers are saved, and must not be told as failed.
    return {id: f"No night will work on it for now. It {wait.why}." for id, wait in waits.items() if wait.needs_owner}
