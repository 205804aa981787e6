"""Which answers fit which question. The sitting, `decide`, merges and standing rules all ask here."""

from collections.abc import Mapping
from typing import NamedTuple

from gate.model.entry import Entry, how_to_give_contract, state_in_words
from gate.model.events import Answer
from gate.policy.revising import why_not_revisable


class QuestionType(NamedTuple):
    """One kind of question to the owner. `never` holds the answers that cannot settle it, each with the reason."""

    text: str
    offered: tuple[Answer, ...]
    never: Mapping[Answer, str] = {}


_USUAL: tuple[Answer, ...] = ("retry", "drop", "snooze", "mine", "done")
_NEVER_IN_REVIEW: Mapping[Answer, str] = {"mine": "{id} is in review: merge it, drop it or have it redone"}

QUESTIONS: dict[str, QuestionType] = {
    "review": QuestionType(
        "The desk has verified this work. Merge it?", ("merge", "drop", "retry", "snooze"), _NEVER_IN_REVIEW
    ),
    "fruitless": QuestionType("Three nights brought no progress. Try again?", _USUAL),
    "escalated": QuestionType("A worker stopped to ask you. How should it go on?", _USUAL),
    "approval": QuestionType(
        "This waits for your approval. Allow it?",
        ("approve", "drop", "snooze", "mine"),
        {"retry": "{id} waits for an approval: approve it or drop it"},
    ),
    "interrupted": QuestionType("The tries keep being cut off. Try again?", _USUAL),
    "unsafe": QuestionType("A try failed, and you marked it as not safe to repeat. Repeat it?", _USUAL),
    "green": QuestionType(
        "The contract passes, but that proves nothing. Is it done?",
        ("done", "drop", "snooze", "mine", "retry"),
    ),
    "contract": QuestionType(
        "There is no command to prove this done. What now?",
        ("drop", "snooze", "mine", "done"),
        {"retry": "{id} has no contract to try for: give it one first"},
    ),
    "dependency": QuestionType("What this comes after was dropped. Go on without it?", _USUAL),
    "returning": QuestionType("This keeps coming back after it is done. Mend it again?", _USUAL),
    "reverted": QuestionType("This was merged, and then undone. Do it again?", _USUAL),
    "ci": QuestionType(
        "The desk verified this work, but the forge's CI fails. Redo it?",
        ("retry", "drop", "snooze", "merge"),
        _NEVER_IN_REVIEW,
    ),
    "feedback": QuestionType(
        "Something was said of this work that no revision has dealt with. What now?",
        ("merge", "drop", "retry", "snooze"),
        _NEVER_IN_REVIEW,
    ),
    "unmergeable": QuestionType(
        "Your merge of this work failed. Have it redone?", ("retry", "drop", "snooze", "merge"), _NEVER_IN_REVIEW
    ),
    "missed": QuestionType("It was assigned twice, and never accepted. Put it back in the queue?", _USUAL),
    "overdue": QuestionType("This has been in progress for over a week. Take it back?", _USUAL),
}


def offered_answers(entry: Entry, question: str) -> list[Answer]:
    """Return the answers that the sitting offers for an entry. The gate takes every one of them."""
    offered = [answer for answer in QUESTIONS[question].offered if not why_refused(answer, entry, question)]
    if entry.push_needs_approval and question != "approval":
        return ["approve", *offered]
    return [*offered, "approve"] if can_approve_kept_work(entry, question) else offered


def can_approve_kept_work(entry: Entry, question: str | None) -> bool:
    """Whether the owner's `approve` would make a review of the work that the entry's last failed try left."""
    is_waiting = question not in (None, "approval") and entry.state == "pending"
    return is_waiting and entry.kept_work is not None


def why_refused(answer: Answer, entry: Entry, question: str | None, *, by_owner: bool = True) -> str | None:
    """Return why this answer cannot be given to an entry whose open question is `question`, or None if it can."""
    if answer == "merge":
        return _why_no_merge(entry, question)
    if answer == "revise":
        return _why_no_revision(entry, question, by_owner=by_owner)
    if entry.filed_outside and not by_owner and answer not in ("drop", "snooze"):
        return f"{entry.id} was filed from another project, so only the owner may answer {answer}"
    if answer == "approve":
        return _why_no_approval(entry, question, by_owner=by_owner)
    if entry.kind == "proposal" and answer != "drop":
        return f"{entry.id} is a proposal: make it a task, or drop it"
    if answer in ("retry", "mine") and entry.lease and not _may_end_lease(entry, question, by_owner=by_owner):
        return f"{entry.id} is held by {entry.holder}: release it first"
    for each in _questions_that_apply(entry, question):
        refusal = QUESTIONS[each].never.get(answer)
        if refusal:
            return refusal.format(id=entry.id)
    return None


def hint_for_refused(answer: Answer, entry: Entry) -> str:
    """Return the command that clears the way for an answer which `why_refused` refuses, if there is one."""
    if entry.kind == "proposal":
        return f"`nightdesk rank {entry.id} N` makes it a task"
    if answer == "retry" and entry.lacks_contract:
        return how_to_give_contract(entry.id)
    if answer == "approve" and entry.kept_work and entry.state == "pending" and not entry.needs:
        return f"To approve it now, first run `nightdesk escalate {entry.id} REASON`"
    return ""


def _why_no_revision(entry: Entry, question: str | None, *, by_owner: bool) -> str | None:
    if not by_owner:
        return f"only the owner may have {entry.id} revised"
    if question == "approval":
        return f"{entry.id} waits for an approval: approve it or drop it"
    return why_not_revisable(entry)


def _why_no_approval(entry: Entry, question: str | None, *, by_owner: bool) -> str | None:
    if question == "approval":
        return None
    if entry.push_needs_approval:
        return None if by_owner else f"only the owner may approve the push of {entry.id}"
    if can_approve_kept_work(entry, question):
        return None if by_owner else f"only the owner may approve the work that was kept for {entry.id}"
    if question and entry.state == "pending":
        return f"{entry.id} is not waiting for an approval, and no work of a failed try is kept"
    if entry.kept_work and entry.state == "pending":
        return f"{entry.id} is not waiting for you yet, so its kept work cannot be approved"
    return f"{entry.id} is not waiting for an approval"


def _why_no_merge(entry: Entry, question: str | None) -> str | None:
    if entry.state != "review":
        return f"{entry.id} is {state_in_words(entry.state)}: only a review can be merged"
    if question and "merge" not in QUESTIONS[question].offered:
        return f"{entry.id} needs your answer first ({entry.why}). Give one, or merge its branch yourself"
    return None


def _may_end_lease(entry: Entry, question: str | None, *, by_owner: bool) -> bool:
    """Whether an answer may take the entry from its holder: the lease is overdue, or is the owner's own."""
    return question == "overdue" or (by_owner and entry.holder == "owner")


def _questions_that_apply(entry: Entry, question: str | None) -> list[str]:
    """Return the open question, and those that it hides: an escalated review is still a review."""
    questions = [question] if question else []
    if entry.state == "review":
        questions.append("review")
    if entry.lacks_contract:
        questions.append("contract")
    return questions
