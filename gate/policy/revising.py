"""Which reviews can be sent back for a revision, and what their feedback holds up."""

from gate.model.entry import Entry, Review, state_in_words
from gate.model.events import REVIEW_REASONS
from gate.storage.batch import Batch

MOST_ROUNDS = 3  # after which only the owner can ask for another


def why_not_revisable(entry: Entry) -> str | None:
    """Return why nobody can have this entry's review revised, or None."""
    if entry.state != "review":
        return f"{entry.id} is {state_in_words(entry.state)}: only a review can be revised"
    if entry.contract == "run":
        return f"a command makes the work of {entry.id}, so no worker can revise it: change the command, and retry"
    return None


def why_left_to_owner(entry: Entry) -> str | None:
    """Return why a comment or CI may not send this review back without the owner, or None."""
    if entry.revisions >= MOST_ROUNDS:
        return f"it has had {entry.revisions} rounds of revision"
    if not entry.retry_safe:
        return "it is not safe to repeat"
    if entry.reason not in (None, *REVIEW_REASONS):
        return "it waits for your answer"
    return why_not_revisable(entry)


def has_open_feedback(entry: Entry) -> bool:
    """Whether something was said of the work that no revision has dealt with. It then never merges by itself."""
    return any(not item.settled for item in entry.feedback)


def review_or_revised(entry: Entry) -> Review | None:
    """Return the entry's review, or the one that was sent back and keeps its branch meanwhile."""
    return entry.review or entry.revises


def branches_in_revision(batch: Batch, project: str) -> set[str]:
    """Return the project's branches whose review was sent back. They and their requests must stay."""
    entries = batch.listing().entries.values()
    return {entry.revises.branch for entry in entries if entry.revises and entry.project == project}
