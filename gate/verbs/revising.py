"""Sending a review back for one more try on its branch, and what follows when that try ends.

Meanwhile the entry is pending, and keeps the review as `revises`.
"""

from gate.model.entry import Entry, Feedback
from gate.model.entry_file import EntryFile
from gate.model.events import REVIEW_REASONS
from gate.policy.merging import entries_on_branch
from gate.policy.revising import branches_in_revision
from gate.storage.batch import Batch
from gate.verbs import transitions

_LONGEST_QUOTE = 200


def send_back(batch: Batch, entry_file: EntryFile, feedback: list[Feedback]) -> None:
    """Queue a review for a revision. Of the repairs that share a branch, only the first to go keeps the branch."""
    entry = entry_file.entry
    review = entry.review
    assert review
    if review.repaired and review.branch in branches_in_revision(batch, entry.project):
        transitions.discard_review(entry)
    else:
        entry.revises = review
        entry.review = None
        entry.state = "pending"
    entry.feedback = [*entry.feedback, *feedback]
    entry.revisions += 1
    entry.repair_failed = entry.repair_failed or review.repaired  # The repair would only make the same change.
    entry.clear_question()
    entry_file.body.add_retry(batch.night, batch.actor.signature)
    batch.save(entry_file, "revise", _describe(feedback))


def record_feedback(batch: Batch, id: str, feedback: list[Feedback], why_not: str | None = None) -> None:
    """Store what was said on a forge and act on it, in one write, so that nothing is heard twice.

    What asks for a change sends the review back, unless `why_not` is given. The rest is put to the owner.
    """
    entry_file = batch.get_open(id)
    batch.actor.require("judge")
    entry = entry_file.entry
    asks = any(item.asks and not item.settled for item in feedback)
    if asks and not why_not:
        send_back(batch, entry_file, feedback)
        return
    entry.feedback = [*entry.feedback, *feedback]
    unsettled = [item for item in feedback if not item.settled]
    said = _describe(unsettled)
    if unsettled and entry.reason in (None, *REVIEW_REASONS):
        entry.ask_owner("feedback", f"Not revised, because {why_not}. {said}" if asks else said)
    batch.save(entry_file, "feedback", said)


def restore_review(entry: Entry, why: str) -> None:
    """Put back the review whose revision failed, and ask the owner. The caller saves the entry."""
    entry.review = entry.revises
    entry.revises = None
    entry.state = "review"
    if entry.reason in (None, "escalated"):
        entry.ask_owner("feedback", f"Its revision failed, and the earlier work stands: {why}")


def settle(batch: Batch, entry: Entry) -> None:
    """Mark what was asked as dealt with by the entry's new work. The caller saves the entry.

    Other repairs on the revised branch are no longer there, so they go back to be made again.
    """
    earlier = entry.revises
    entry.revises = None
    review = entry.review
    if not review or review.repaired:
        return
    entry.feedback = [
        Feedback(id=item.id, by=item.by, asks=True, settled=True) if item.asks else item for item in entry.feedback
    ]
    ask_about_open_feedback(entry)
    if not earlier or earlier.branch != review.branch:
        return
    for other in entries_on_branch(batch, entry.project, earlier):
        if other.id != entry.id:
            other_file = batch.get(other.id)
            transitions.discard_review(other_file.entry)
            batch.save(other_file, "conflict", f"{earlier.branch} now holds only the revision of {entry.id}.")


def ask_about_open_feedback(entry: Entry) -> None:
    """Put what no revision has dealt with to the owner, unless another question is open."""
    unsettled = [item for item in entry.feedback if not item.settled]
    if unsettled and not entry.needs:
        entry.ask_owner("feedback", _describe(unsettled))


def _describe(feedback: list[Feedback]) -> str:
    """Return the last thing said, on one line with its author."""
    if not feedback:
        return ""
    last = feedback[-1]
    text = " ".join(last.text.split())
    if len(text) > _LONGEST_QUOTE:
        text = f"{text[:_LONGEST_QUOTE]}..."
    place = f" on {last.file}" if last.file else ""
    said = f'{last.by} wrote{place}: "{text}"' if text else f"{last.by} asked for changes"
    return f"{said} (and {len(feedback) - 1} more)" if feedback[1:] else said
