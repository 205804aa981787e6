"""The sitting: all that waits for the owner, grouped into a few questions.

`decide --json` prints these records, so their fields are public.
"""

import textwrap
from collections.abc import Callable
from datetime import datetime

from msgspec import Struct, field

from gate.model.attempts import AttemptLine, describe_tests, name_some
from gate.model.entry import ApprovalKind, Entry
from gate.model.entry_file import EntryFile
from gate.model.events import Answer
from gate.policy import answers, merging
from gate.policy.questions import open_question, question_to_ask
from gate.storage.batch import Batch

_APPROVAL_QUESTIONS: dict[ApprovalKind | None, str] = {
    "repair": "This changes your clone, and waits for your word. Allow it?",
    "plan": "This plan waits for your approval. May the work go on?",
    "verify": "A worker wrote this command, and it would run as you, with no sandbox. Allow it?",
    "outside": "A worker filed this outside its own projects. It would get this project's files and secrets. Allow it?",
}
_FLAGGED_QUESTIONS = {
    "review": "The desk could not simply verify this work. Read its flags: merge it even so?",
    "ci": "This work is flagged, and the forge's CI fails. Redo it?",
}
_FAILED_COMMAND_QUESTION = "The last try failed. Try again?"
_PUSH_QUESTION = "This work changes git hooks or CI, so it is not pushed yet. Read the change: may it be pushed?"
_PUSH_EFFECTS: dict[Answer, str] = {
    "approve": "It is pushed now, so CI may run it with the repository's secrets. It then waits for your merge.",
    "merge": "It is pushed now, and merged unless CI has begun on it. This cannot be undone.",
}
_EFFECTS: dict[Answer, str] = {
    "retry": "The night tries again, with your note, and the count starts anew.",
    "revise": "The next night changes the work as your note says, on the same branch. It needs a note.",
    "approve": "The next night does it, unless it has changed by then.",
    "drop": "It is closed, and these findings are not filed again.",
    "snooze": "You are asked again in a week.",
    "mine": "You hold it, and no worker touches it.",
    "done": "It is closed as done, by your word.",
    "merge": "It is merged now. This cannot be undone.",
}
_KEPT_WORK_EFFECT = (
    "You accept the last try's work as it is, with any change to tests, though it was not seen to meet its contract."
    " It becomes a flagged review, for you to merge."
)
_RECENT_TRIES = 3
_PROPOSAL_LENGTH = 500


class Choice(Struct):
    """An answer that the owner can give, and a sentence on what it does."""

    answer: Answer
    effect: str


class Item(Struct):
    """One entry in a question. Its `version` goes back with the answer, so that a changed entry is shown again.

    `gist` is the line of `evidence` that says most. `excerpt` is the output that says why its last try failed,
    or the start of a review's change to hooks or CI. `obstacle` is the line of `evidence` that says why it cannot
    merge now, if there is one. `merges_whole` says that no part of its branch can merge alone.
    """

    id: str
    version: int
    project: str
    title: str
    since: datetime
    evidence: list[str]
    branch: str | None
    url: str | None
    flags: list[str] = []
    gist: str = ""
    excerpt: str = ""
    obstacle: str = ""
    merges_whole: bool = False


class Group(Struct):
    """One question, about all entries of a class that wait for the same reason.

    Reviews that are `flagged` are asked about apart from the others, and so are entries with `kept_work` to approve,
    and reviews whose push `needs_approval`.
    """

    cls: str = field(name="class")
    reason: str
    question: str
    choices: list[Choice]
    entries: list[Item]
    flagged: bool = False
    kept_work: bool = False
    needs_approval: bool = False


def groups(batch: Batch, has_worker: Callable[[Entry], bool] | None = None) -> list[Group]:
    """Return a group for each class and reason. Both the groups and their entries come oldest first.

    `revise` is offered only for entries on which `has_worker` says that a night would start a child.
    """
    oldest_first = sorted(batch.listing().entries.values(), key=lambda entry: (entry.since or batch.now, entry.id))
    grouped: dict[tuple[str, str, bool, bool, bool], list[EntryFile]] = {}
    for entry in oldest_first:
        reason = question_to_ask(batch, entry)
        if reason is None:
            continue
        entry_file = batch.find_readable(entry.id)
        if entry_file:
            has_kept_work = answers.can_approve_kept_work(entry, reason)
            key = (entry.cls, reason, bool(entry.flags), has_kept_work, entry.push_needs_approval)
            grouped.setdefault(key, []).append(entry_file)
    return [_build_group(batch, reason, entry_files, has_worker) for (_, reason, *_), entry_files in grouped.items()]


def group_of_one(batch: Batch, entry_file: EntryFile, has_worker: Callable[[Entry], bool]) -> Group | None:
    """Return an entry's question, snoozed or not, or None if it has none. No other entry holds back its merge."""
    reason = open_question(batch, entry_file.entry)
    if not reason:
        return None
    return _build_group(batch, reason, [entry_file], has_worker, is_alone=True)


def _build_group(
    batch: Batch,
    reason: str,
    entry_files: list[EntryFile],
    has_worker: Callable[[Entry], bool] | None,
    *,
    is_alone: bool = False,
) -> Group:
    """Build one question. It offers only answers that fit every entry, since one refusal stops the whole sitting."""
    entries = [entry_file.entry for entry_file in entry_files]
    offered = [answers.offered_answers(entry, reason) for entry in entries]
    common = [answer for answer in offered[0] if all(answer in others for others in offered)]
    is_revisable = "merge" in common and not any(answers.why_refused("revise", entry, reason) for entry in entries)
    if is_revisable and has_worker and all(has_worker(entry) for entry in entries):
        common.append("revise")
    items = [_build_item(entry_file, batch.now) for entry_file in entry_files]
    if "merge" in common and not is_alone and _mark_held_back(batch, entries, items) == len(entries):
        common.remove("merge")
    choices = [Choice(answer, _effect_text(answer, entries, reason)) for answer in common]
    first = entries[0]
    return Group(
        cls=first.cls,
        reason=reason,
        question=_question_text(reason, entries),
        choices=choices,
        entries=items,
        flagged=bool(first.flags),
        kept_work=answers.can_approve_kept_work(first, reason),
        needs_approval=first.push_needs_approval,
    )


def _mark_held_back(batch: Batch, entries: list[Entry], items: list[Item]) -> int:
    """Tell each item whose branch another entry holds back why it cannot merge, and return how many there are.

    A merge that is refused stops no other answer, so the rest of their group can still merge.
    """
    objections = {}
    for other in batch.busy():
        if not other.review or not merging.merges_whole(other.review):
            continue
        objection = merging.why_not_along(batch, other)
        if objection:
            objections[other.project, other.review.branch] = merging.describe_holdup(other, objection)
    held_back = 0
    for entry, item in zip(entries, items, strict=True):
        blocker = objections.get((entry.project, item.branch or ""))
        if blocker:
            item.obstacle = f"It cannot merge now, because {blocker}."
            item.evidence.append(item.obstacle)
            held_back += 1
    return held_back


def _question_text(reason: str, entries: list[Entry]) -> str:
    """Return the question's wording, which for approvals of one kind says what is being approved."""
    text = answers.QUESTIONS[reason].text
    if entries[0].push_needs_approval and reason == "review":
        return _PUSH_QUESTION
    if entries[0].flags:
        return _FLAGGED_QUESTIONS.get(reason, text)
    if reason == "fruitless" and any(entry.contract == "run" for entry in entries):
        return _FAILED_COMMAND_QUESTION
    kinds = {entry.approval_kind for entry in entries}
    if reason == "approval" and len(kinds) == 1:
        return _APPROVAL_QUESTIONS.get(kinds.pop(), text)
    return text


def _effect_text(answer: Answer, entries: list[Entry], reason: str) -> str:
    if entries[0].push_needs_approval and reason != "approval" and answer in _PUSH_EFFECTS:
        return _PUSH_EFFECTS[answer]
    if answer == "retry" and reason == "overdue":
        return "It goes back to the queue, and its holder's lease ends."
    if answer == "retry" and any(entry.state == "review" for entry in entries):
        return "The work is redone, with your note, on a new branch."
    if answer == "drop" and not any(entry.contract == "lens" for entry in entries):
        return "It is closed. You are asked about any task that waits for it."
    if answer == "approve" and reason != "approval":
        return _KEPT_WORK_EFFECT
    if answer == "merge" and reason == "unmergeable":
        return "The merge is tried again, which helps only if its cause is gone. It cannot be undone."
    if answer == "approve" and any(entry.approval_kind == "plan" for entry in entries):
        return "The work may go on, unless what you approve has changed by then."
    return _EFFECTS[answer]


def _build_item(entry_file: EntryFile, now: datetime) -> Item:
    entry = entry_file.entry
    failure = _last_failure(entry_file)
    evidence = _evidence_lines(entry_file)
    most_telling = evidence[-1:] if entry.reason in ("fruitless", "interrupted") else evidence[:1]
    return Item(
        id=entry.id,
        version=entry.version,
        project=entry.project,
        title=entry.title,
        since=entry.since or now,
        evidence=evidence + _failure_lines(failure),
        branch=entry.review.branch if entry.review else None,
        url=entry.review.url if entry.review else None,
        flags=entry.flags,
        gist="".join(most_telling),
        excerpt=failure.excerpt if failure else _excerpt_of_review(entry_file),
        merges_whole=entry.review is not None and merging.merges_whole(entry.review),
    )


def _excerpt_of_review(entry_file: EntryFile) -> str:
    """Return what the try that made a flagged review has to show."""
    verified = [attempt for attempt in entry_file.body.attempts if attempt.outcome == "verified"]
    review = entry_file.entry.review
    return verified[-1].excerpt if verified and review and review.flags and not review.waived else ""


def _last_failure(entry_file: EntryFile) -> AttemptLine | None:
    """Return the last fruitless try, if the question is about failed work."""
    if entry_file.entry.reason not in ("fruitless", "unsafe"):
        return None
    failures = [attempt for attempt in entry_file.body.counted_attempts if attempt.outcome == "fruitless"]
    return failures[-1] if failures else None


def _failure_lines(failure: AttemptLine | None) -> list[str]:
    if failure is None:
        return []
    changed = [f"Changed: {name_some(failure.files)}"] if failure.files else []
    return describe_tests(failure.tests) + changed


def _evidence_lines(entry_file: EntryFile) -> list[str]:
    """Return what the owner needs to read before answering: the last tries, the question, the holder or the verdict."""
    entry = entry_file.entry
    if entry.reason in ("fruitless", "interrupted"):
        recent = entry_file.body.counted_attempts[-_RECENT_TRIES:]
        lines = [f"{attempt.night}, {attempt.worker}: {attempt.detail}" for attempt in recent]
        return lines or [entry.why]
    if entry.needs:
        lines = [*(f"Flagged: {flag}" for flag in entry.flags), entry.why]
        if entry.filed_outside:
            lines += _what_was_filed(entry_file)
        proposal = entry_file.body.read("Proposal")
        if proposal and not entry_file.proposal_is_stale:
            lines.append(f"Proposed: {textwrap.shorten(proposal, _PROPOSAL_LENGTH)}")
        return lines
    if entry.lease:
        holder = "you" if entry.holder == "owner" else entry.holder
        return [f"Held by {holder}."]
    if entry.push_needs_approval:
        return [f"Flagged: {flag}" for flag in entry.flags]
    return entry_file.body.evidence


def _what_was_filed(entry_file: EntryFile) -> list[str]:
    """Return the whole command that approving an entry would run, and the start of what its child would be told."""
    verify = entry_file.entry.command
    lines = [f"It would run: {verify}"] if verify else []
    texts = {"Facts": entry_file.body.facts, "Notes": " ".join(note.text for note in entry_file.body.notes)}
    for label, text in texts.items():
        if text:
            cut = " [the entry has the rest]" if len(text) > _PROPOSAL_LENGTH else ""
            lines.append(f"{label}: {text[:_PROPOSAL_LENGTH]}{cut}")
    return lines
