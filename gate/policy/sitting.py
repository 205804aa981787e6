"""All that waits for the owner, as a few questions. `decide --json` prints these records, so they are public."""

import textwrap
from datetime import datetime

from msgspec import Struct, field

from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.model.events import Answer
from gate.policy.expiry import standing_of
from gate.storage import liveness
from gate.storage.batch import Batch

_USUAL: tuple[Answer, ...] = ("retry", "drop", "snooze", "mine", "done")
_QUESTIONS: dict[str, tuple[str, tuple[Answer, ...]]] = {
    "review": ("The desk has verified this work. Merge it?", ("merge", "drop", "retry", "snooze")),
    "fruitless": ("Three nights brought no progress. Try again?", _USUAL),
    "escalated": ("A worker stopped to ask you. How should it go on?", _USUAL),
    "approval": ("This changes your clone, and waits for your word. Allow it?", ("approve", "drop", "snooze", "mine")),
    "interrupted": ("The tries keep being cut off. Try again?", _USUAL),
    "unsafe": ("A try failed, and you marked it as not safe to repeat. Repeat it?", _USUAL),
    "green": ("The contract passed before any work. Is it done?", ("done", "drop", "snooze", "mine", "retry")),
    "contract": ("There is no command to prove this done. What now?", ("drop", "snooze", "mine", "done")),
    "dependency": ("What this comes after was dropped. Go on without it?", _USUAL),
    "returning": ("This keeps coming back after it is done. Mend it again?", _USUAL),
    "ci": ("The desk verified this work, but the forge's CI fails. Redo it?", ("retry", "drop", "snooze", "merge")),
    "missed": ("It was assigned twice, and never accepted. Put it back in the queue?", _USUAL),
    "overdue": ("This has been in progress for over a week. Take it back?", _USUAL),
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
    answer: Answer
    effect: str


class Item(Struct):
    """`version` goes back with the answer, so that an entry that has changed meanwhile is shown again."""

    id: str
    version: int
    project: str
    title: str
    since: datetime
    evidence: list[str]
    branch: str | None
    url: str | None


class Group(Struct):
    cls: str = field(name="class")
    reason: str
    question: str
    choices: list[Choice]
    entries: list[Item]


def groups(batch: Batch) -> list[Group]:
    """By class and reason. Both the groups and their entries come oldest first."""
    found: dict[tuple[str, str], list[EntryFile]] = {}
    for entry in sorted(batch.listing().entries.values(), key=lambda entry: (entry.since or batch.now, entry.id)):
        if (reason := asks(batch, entry)) and (entry_file := batch.readable(entry.id)):
            found.setdefault((entry.cls, reason), []).append(entry_file)
    return [_group(reason, entry_files, batch.now) for (_, reason), entry_files in found.items()]


def asks(batch: Batch, entry: Entry) -> str | None:
    """Why the owner is asked about an entry now: its reason, `review` or `overdue`."""
    return None if entry.is_snoozed(batch.now) else concern(batch, entry)


def concern(batch: Batch, entry: Entry) -> str | None:
    """The same, snoozed or not."""
    if entry.needs or entry.state == "review":
        return entry.reason or "review"
    home = batch.store.home
    overdue = (
        entry.lease and standing_of(entry.lease, batch.now, lambda name: liveness.is_alive(home, name)) == "overdue"
    )
    return "overdue" if overdue else None


def _group(reason: str, entry_files: list[EntryFile], now: datetime) -> Group:
    """Only answers that the gate takes for every entry are offered, since one refusal would stop the whole sitting."""
    entries = [entry_file.entry for entry_file in entry_files]
    question, usual = _QUESTIONS[reason]
    answers = [answer for answer in usual if all(_fits(answer, entry, reason) for entry in entries)]
    choices = [Choice(answer, _effect(answer, entries, reason)) for answer in answers]
    return Group(entries[0].cls, reason, question, choices, [_item(entry_file, now) for entry_file in entry_files])


def _fits(answer: Answer, entry: Entry, reason: str) -> bool:
    is_held = entry.holder not in (None, "owner") and reason != "overdue"
    if answer == "retry":
        return not (is_held or entry.lacks_contract)
    if answer == "mine":
        return not (is_held or entry.state == "review")
    return True


def _effect(answer: Answer, entries: list[Entry], reason: str) -> str:
    if answer == "retry" and reason == "overdue":
        return "It goes back to the queue, and its holder's lease ends."
    if answer == "retry" and any(entry.state == "review" for entry in entries):
        return "The work is redone, with your note, on a new branch."
    if answer == "drop" and not any(entry.key for entry in entries):
        return "It is closed, and what comes after it is put to you."
    return _EFFECTS[answer]


def _item(entry_file: EntryFile, now: datetime) -> Item:
    entry, review = entry_file.entry, entry_file.entry.review
    if entry.reason in ("fruitless", "interrupted"):
        evidence = [f"{a.night}, {a.worker}: {a.detail}" for a in entry_file.body.counted[-_RECENT_TRIES:]] or [
            entry.why
        ]
    elif entry.needs:
        evidence = [entry.why]
        if (proposal := entry_file.body.read("Proposal")) and not entry_file.proposal_is_stale:
            evidence.append(f"Proposed: {textwrap.shorten(proposal, _PROPOSAL_LENGTH)}")
    elif entry.lease:
        evidence = [f"Held by {'you' if entry.holder == 'owner' else entry.holder}."]
    else:
        evidence = entry_file.body.evidence
    branch, url = (review.branch, review.url) if review else (None, None)
    return Item(entry.id, entry.version, entry.project, entry.title, entry.since or now, evidence, branch, url)
