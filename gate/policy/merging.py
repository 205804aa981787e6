"""Whether the queue lets a review's branch merge. drain/reviews/mergeable.py adds what git and the forge say."""

from collections.abc import Collection

from gate.model.entry import Entry, Review
from gate.policy import answers, questions
from gate.policy.revising import branches_in_revision, has_open_feedback
from gate.storage.batch import Batch


def entries_on_branch(batch: Batch, project: str, review: Review) -> list[Entry]:
    """Return the entries that wait on the review's branch, by id."""
    busy = batch.busy(project=project)
    on_branch = [entry for entry in busy if entry.review and entry.review.branch == review.branch]
    return sorted(on_branch, key=lambda entry: entry.id)


def open_branches(batch: Batch, project: str) -> set[str]:
    """Return the project's branches that are in review, or being revised."""
    in_review = {entry.review.branch for entry in batch.busy(project=project) if entry.review}
    return in_review | branches_in_revision(batch, project)


def merges_whole(review: Review) -> bool:
    """Whether the branch can only merge with all that is on it. Of local repairs, the desk can merge some."""
    return review.pushed or not review.repaired


def entries_to_merge(
    batch: Batch, on_branch: list[Entry], chosen_ids: Collection[str], along_ids: Collection[str] | None = None
) -> list[Entry]:
    """Return those of a branch's entries that merge when some are chosen. `along_ids` is as for `why_not_along`."""
    return [
        entry
        for entry in on_branch
        if entry.id in chosen_ids
        or (entry.review and merges_whole(entry.review))
        or not why_not_along(batch, entry, along_ids)
    ]


def why_held_back(batch: Batch, chosen_ids: Collection[str], along_ids: Collection[str] | None = None) -> str | None:
    """Return why the chosen entries may not merge, or None if they may.

    Each must be able to take the answer `merge`. On a branch that merges whole, all others must be free to go along.
    """
    for id in chosen_ids:
        chosen = batch.get(id).entry
        refusal = why_no_merge(batch, chosen)
        if refusal:
            return refusal
        assert chosen.review
        if not merges_whole(chosen.review):
            continue
        for other in entries_on_branch(batch, chosen.project, chosen.review):
            objection = None if other.id in chosen_ids else why_not_along(batch, other, along_ids)
            if objection:
                return f"not merged, because {describe_holdup(other, objection)}"
    return None


def describe_holdup(other: Entry, objection: str) -> str:
    """Return how an entry keeps a branch from merging, and what to do. `objection` is from `why_not_along`."""
    return f"its branch also holds {other.id}, which {objection}. A pushed branch merges whole: merge all, or drop some"


def why_no_merge(batch: Batch, entry: Entry) -> str | None:
    """Return why this entry itself cannot take the answer `merge`."""
    return answers.why_refused("merge", entry, questions.open_question(batch, entry))


def may_merge_unasked(batch: Batch, entry: Entry) -> bool:
    """Whether `auto_merge` or a standing rule may merge the entry, if it covers its class."""
    review = entry.review
    if not review or review.flags or review.waived or why_not_along(batch, entry):
        return False
    return (
        is_class_trusted(entry) and not has_open_feedback(entry) and questions.open_question(batch, entry) == "review"
    )


def is_class_trusted(entry: Entry) -> bool:
    """Whether no worker chose the entry's class, as it does by filing one or by asking for a reported finding."""
    return (entry.contract == "lens" and not entry.requested) or entry.chore is not None or entry.by == "owner"


def why_not_along(batch: Batch, entry: Entry, along_ids: Collection[str] | None = None) -> str | None:
    """Return why an entry that nobody chose may not merge with its branch, as the end of a sentence about it.

    `along_ids` names the only entries that may; by default, any may.
    """
    if why_no_merge(batch, entry):
        return "needs your answer first"
    if entry.is_snoozed(batch.now):
        return "is snoozed"
    if along_ids is not None and entry.id not in along_ids:
        return "has changed or was not chosen"
    return None
