"""The sitting: all that waits for the owner, grouped into a few questions.

`decide --json` prints these records, so their fields are public.
"""

import textwrap
from datetime import datetime

from msgspec import Struct, field

from gate.model.entry import ApprovalKind, Entry
from gate.model.entry_file import EntryFile
from gate.model.events import Answer
from gate.policy import answers, merging
from gate.policy.questions import question_to_ask
from gate.storage.batch import Batch

_APPROVAL_QUESTIONS: dict[ApprovalKind | None, str] = {
    "repair": "This changes your clone, and waits for your word. Allow it?",
    "plan": "This plan waits for your approval. May the work go on?",
    "verify": "A worker wrote this command, and it would run as you, with no sandbox. Allow it?",
}
_EFFECTS: dict[Answer, str] = {
    "retry": "The night tries again, with your note, and the count starts anew.",
    "approve": "The next night does it, unless it has changed by then.",
    "drop": "It is closed, and these findings are not filed again.",
    "snooze": "You are asked again in a week.",
    "mine": "You hold it, and no worker touches it.",
    "done": "It is closed as done, by your word.",
    "merge": "Its whole branch is merged now. This cannot be undone.",
}
_RECENT_TRIES = 3
_PROPOSAL_LENGTH = 500


class Choice(Struct):
    """An answer that the owner can give, and a sentence on what it does."""

    answer: Answer
    effect: str


class Item(Struct):
    """One entry in a question. Its `version` goes back with the answer, so that a changed entry is shown again."""

    id: str
    version: int
    project: str
    title: str
    since: datetime
    evidence: list[str]
    branch: str | None
    url: str | None


class Group(Struct):
    """One question, about all entries of a class that wait for the same reason."""

    cls: str = field(name="class")
    reason: str
    question: str
    choices: list[Choice]
    entries: list[Item]


def groups(batch: Batch) -> list[Group]:
    """Return a group for each class and reason. Both the groups and their entries come oldest first."""
    oldest_first = sorted(batch.listing().entries.values(), key=lambda entry: (entry.since or batch.now, entry.id))
    grouped: dict[tuple[str, str], list[EntryFile]] = {}
    for entry in oldest_first:
        reason = question_to_ask(batch, entry)
        if reason is None:
            continue
        entry_file = batch.find_readable(entry.id)
        if entry_file:
            grouped.setdefault((entry.cls, reason), []).append(entry_file)
    return [_build_group(batch, reason, entry_files) for (_, reason), entry_files in grouped.items()]


def _build_group(batch: Batch, reason: str, entry_files: list[EntryFile]) -> Group:
    """Build one question. It offers only answers that fit every entry, since one refusal stops the whole sitting."""
    entries = [entry_file.entry for entry_file in entry_files]
    offered = [answers.offered_answers(entry, reason) for entry in entries]
    common = [answer for answer in offered[0] if all(answer in others for others in offered)]
    items = [_build_item(entry_file, batch.now) for entry_file in entry_files]
    if "merge" in common and _mark_held_back(batch, entries, items) == len(entries):
        common.remove("merge")
    choices = [Choice(answer, _effect_text(answer, entries, reason)) for answer in common]
    return Group(entries[0].cls, reason, _question_text(reason, entries), choices, items)


def _mark_held_back(batch: Batch, entries: list[Entry], items: list[Item]) -> int:
    """Tell each item whose branch another entry holds back why it cannot merge, and return how many there are.

    A merge that is refused stops no other answer, so the rest of their group can still merge.
    """
    objections = {}
    for other in batch.busy():
        objection = merging.why_not_along(batch, other) if other.review else None
        if other.review and objection:
            objections[other.project, other.review.branch] = f"{other.id}, which {objection}"
    held_back = 0
    for entry, item in zip(entries, items, strict=True):
        blocker = objections.get((entry.project, item.branch or ""))
        if blocker:
            item.evidence.append(f"It cannot merge now, because its branch also holds {blocker}.")
            held_back += 1
    return held_back


def _question_text(reason: str, entries: list[Entry]) -> str:
    """Return the question's wording, which for approvals of one kind says what is being approved."""
    text = answers.QUESTIONS[reason].text
    kinds = {entry.approval_kind for entry in entries}
    if reason == "approval" and len(kinds) == 1:
        return _APPROVAL_QUESTIONS.get(kinds.pop(), text)
    return text


def _effect_text(answer: Answer, entries: list[Entry], reason: str) -> str:
    if answer == "retry" and reason == "overdue":
        return "It goes back to the queue, and its holder's lease ends."
    if answer == "retry" and any(entry.state == "review" for entry in entries):
        return "The work is redone, with your note, on a new branch."
    if answer == "drop" and not any(entry.contract == "lens" for entry in entries):
        return "It is closed, and what comes after it is put to you."
    if answer == "approve" and any(entry.approval_kind == "plan" for entry in entries):
        return "The work may go on, unless what you approve has changed by then."
    return _EFFECTS[answer]


def _build_item(entry_file: EntryFile, now: datetime) -> Item:
    entry = entry_file.entry
    return Item(
        id=entry.id,
        version=entry.version,
        project=entry.project,
        title=entry.title,
        since=entry.since or now,
        evidence=_evidence_lines(entry_file),
        branch=entry.review.branch if entry.review else None,
        url=entry.review.url if entry.review else None,
    )


def _evidence_lines(entry_file: EntryFile) -> list[str]:
    """Return what the owner needs to read before answering: the last tries, the question, the holder or the verdict."""
    entry = entry_file.entry
    if entry.reason in ("fruitless", "interrupted"):
        recent = entry_file.body.counted_attempts[-_RECENT_TRIES:]
        lines = [f"{attempt.night}, {attempt.worker}: {attempt.detail}" for attempt in recent]
        return lines or [entry.why]
    if entry.needs:
        proposal = entry_file.body.read("Proposal")
        if proposal and not entry_file.proposal_is_stale:
            return [entry.why, f"Proposed: {textwrap.shorten(proposal, _PROPOSAL_LENGTH)}"]
        return [entry.why]
    if entry.lease:
        holder = "you" if entry.holder == "owner" else entry.holder
        return [f"Held by {holder}."]
    return entry_file.body.evidence
