"""Changes of state that both the owner's answers and the desk's own verbs make. The caller checks the role."""

from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.model.events import REVIEW_REASONS, State, Verb
from gate.storage.batch import Batch


def close(batch: Batch, entry_file: EntryFile, *, state: State, verb: Verb, why: str) -> None:
    """Save the entry as done or dropped, with no lease, snooze or question, and with `why` added to its Result."""
    entry = entry_file.entry
    entry.state = state
    entry.review = entry.review or entry.revises
    entry.revises = None
    entry.lease = None
    entry.snoozed = None
    entry.clear_question()
    entry_file.body.add_result(why)
    batch.save(entry_file, verb, why)


def discard_review(entry: Entry) -> None:
    """Make the entry pending, and forget any work under review, so that all of it is done again."""
    entry.state = "pending"
    entry.review = None
    entry.revises = None
    entry.revisions = 0
    if entry.reason in REVIEW_REASONS:
        entry.clear_question()
    for finding in entry.findings:
        finding.spared = False
