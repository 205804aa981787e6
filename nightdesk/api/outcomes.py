"""What came of the owner's answers, as sentences that name their entries. The page and the terminal both show these."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from fleet.errors import BadInput
from fleet.home import Home
from gate.model.entry import Entry
from gate.model.events import Answer, Written
from gate.model.ids import generated_number
from gate.model.roles import Refused
from gate.policy import undoing
from gate.storage import history
from gate.storage.batch import Batch, Gate
from nightdesk.api.deciding import Decision, SittingResult

_DONE: dict[Answer, str] = {
    "merge": "Merged",
    "drop": "Dropped",
    "done": "Closed as done",
    "retry": "To be tried again",
    "revise": "Sent back, to be changed as your note says",
    "approve": "Approved",
    "snooze": "Snoozed",
    "mine": "Now held by you",
}
_HOW_TO_GO_ON = "Retry has it redone, and drop closes it."


class EntryName(NamedTuple):
    id: str
    project: str
    title: str


class Outcome(NamedTuple):
    """A sentence, and the entries that it is about. `mentioned` are other entries, which it names by id."""

    text: str
    entries: tuple[EntryName, ...] = ()
    mentioned: tuple[EntryName, ...] = ()
    is_problem: bool = False


class UndoableBatch(NamedTuple):
    """A batch that can be taken back now, with an outcome for each of its answers."""

    number: int
    answers: tuple[Outcome, ...]


def of_sitting(home: Home, decisions: list[Decision], result: SittingResult) -> list[Outcome]:
    """Return what became of each answer and note. Entries that fared alike share an outcome, and problems come last."""
    decision_of = {decision.id: decision for decision in decisions}
    ids_by_sentence: dict[tuple[bool, str], list[str]] = defaultdict(list)
    with Gate(home).batch() as batch:
        for id in result.settled:
            decision = decision_of.get(id, Decision(id, "merge"))
            ids_by_sentence[False, _describe_settled(batch.get(id).entry, decision)].append(id)
        for id in result.noted:
            ids_by_sentence[False, "Not answered, but your note is saved on"].append(id)
        for id in result.changed:
            ids_by_sentence[_describe_changed(batch, id, decision_of.get(id))].append(id)
        for id, reason in result.not_merged.items():
            ids_by_sentence[True, _describe_not_merged(batch, id, reason)].append(id)
        for id, warning in result.warnings.items():
            ids_by_sentence[True, warning].append(id)
        outcomes = [
            Outcome(text, _names(batch, ids), _names(batch, _ids_in(text) - set(ids)), is_problem)
            for (is_problem, text), ids in ids_by_sentence.items()
        ]
    outcomes += [Outcome(remark, is_problem=True) for remark in result.remarks]
    return sorted(outcomes, key=lambda outcome: outcome.is_problem)


def of_refusal(home: Home, text: str, candidate_ids: Iterable[str] = ()) -> Outcome:
    """Return a refusal with the entries that it names. Of ids that could be words, only `candidate_ids` count."""
    with Gate(home).batch() as batch:
        return Outcome(text, mentioned=_names(batch, _ids_in(text, candidate_ids)), is_problem=True)


def read_undoable(home: Home, number: int | None = None) -> UndoableBatch | None:
    """Return the batch `number`, or the last one, or None if an undo would be refused."""
    with Gate(home).batch() as batch:
        try:
            events = undoing.answers_to_undo(batch, number)
        except (Refused, BadInput):
            return None
    names: dict[Answer, list[EntryName]] = defaultdict(list)
    for event in events:
        names[event.answer].append(EntryName(event.entry, event.project, event.title))
    return UndoableBatch(events[0].batch, tuple(Outcome(_DONE[answer], tuple(each)) for answer, each in names.items()))


def is_taken_back(home: Home, number: int) -> bool:
    with Gate(home).batch() as batch:
        try:
            undoing.answers_to_undo(batch, number)
        except (Refused, BadInput) as refusal:
            return isinstance(refusal, undoing.TakenBack)
    return False


def _describe_settled(entry: Entry, decision: Decision) -> str:
    if decision.answer == "approve" and entry.state == "review":
        return "Approved, and now a review that waits for your merge"
    if decision.answer == "retry" and entry.has_repair:
        return "To be made again by the desk's own repair" + (", which reads no note" if decision.note else "")
    with_note = ", with your note" if decision.note and decision.answer != "revise" else ""
    return _DONE[decision.answer] + with_note


def _describe_changed(batch: Batch, id: str, decision: Decision | None) -> tuple[bool, str]:
    """Return whether it is a problem that the entry was written after it was shown, and a sentence that says how."""
    state = batch.state_of(id)
    unused = "answer" if decision else "note"
    if not state:
        return True, f"An entry is gone or cannot be read, so your {unused} was not used"
    if state not in ("done", "dropped"):
        return True, f"Changed since you saw it, so your {unused} was not used. Look at it again"
    if not _was_merged(batch, id):
        return True, f"Already {state}, so your {unused} was not used"
    if decision and decision.answer == "merge":
        return False, "Already merged"
    return True, f"Already merged, so your {unused} was not used"


def _was_merged(batch: Batch, id: str) -> bool:
    """Whether a merge is what closed this closed entry."""
    verb = None
    for event in history.newest_matching(batch.store.home, re.compile(re.escape(f'"{id}"'.encode()))):
        if isinstance(event, Written) and event.entry.id == id:
            if event.entry.state not in ("done", "dropped"):
                break
            verb = event.verb
    return verb == "merged"


def _describe_not_merged(batch: Batch, id: str, reason: str) -> str:
    text = f"N{reason[1:]}" if reason.startswith("not merged") else f"Not merged: {reason}"
    entry_file = batch.find_readable(id)
    if entry_file and entry_file.entry.reason == "unmergeable" and entry_file.entry.why == reason:
        return f"{text.rstrip('.')}. {_HOW_TO_GO_ON}"
    return text


def _ids_in(text: str, candidate_ids: Iterable[str] = ()) -> set[str]:
    words = set(re.findall(r"[\w/-]+", text))
    return {word for word in words if generated_number(word)} | words.intersection(candidate_ids)


def _names(batch: Batch, ids: Iterable[str]) -> tuple[EntryName, ...]:
    entries = [entry_file.entry for entry_file in batch.all_readable(sorted(ids))]
    return tuple(EntryName(entry.id, entry.project, entry.title) for entry in entries)
