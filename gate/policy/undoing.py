"""Which of the owner's answers an undo would take back, and whether it still can."""

import re

from gate.model.entry import Entry
from gate.model.events import Decided, Undone
from gate.model.roles import Refused
from gate.storage import history
from gate.storage.batch import Batch

_ANSWER_OR_UNDO = re.compile(rb'"type": ?"(?:decided|undone)"')


class TakenBack(Refused):
    """The batch has been undone before."""


def answers_to_undo(batch: Batch, number: int | None = None) -> list[Decided]:
    """Return the answers of the owner's batch `number`, or of their last, without its merges.

    Refuses if that leaves nothing to take back, or if any of its entries has been written since.
    """
    answers, is_undone = _read_answers(batch, number)
    if not answers:
        raise Refused("you have given no answer" if number is None else "the trace has no such answers")
    if is_undone and number is None:
        raise TakenBack("your last answers are taken back already, and undo goes no further")
    if is_undone:
        raise TakenBack("these answers are taken back already")
    undoable = [event for event in answers if event.answer != "merge"]
    if not undoable:
        raise Refused("your last answer was a merge, which cannot be undone")
    for event in undoable:
        if _has_changed_since(batch.get(event.entry).entry, event):
            raise Refused(f"{event.entry} has changed since you answered {event.answer}, so nothing was taken back")
    return undoable


def approves_kept_work(event: Decided) -> bool:
    return event.answer == "approve" and event.reason != "approval"


def _read_answers(batch: Batch, number: int | None) -> tuple[list[Decided], bool]:
    """Return a batch's answers in their order, and whether it was undone. The trace is read no further than needed.

    The last batch has the highest number. A slow merge is recorded late, so its event need not be the newest.
    """
    newest_first: list[Decided] = []
    undone: set[int] = set()
    merged_ids: set[str] = set()
    last = 0
    for event in history.newest_matching(batch.store.home, _ANSWER_OR_UNDO):
        if event.seq < (number or last):
            break
        if isinstance(event, Undone):
            undone.add(event.batch)
        elif isinstance(event, Decided) and event.actor == "owner":
            newest_first.append(event)
            if event.answer == "merge":
                merged_ids.add(event.entry)
            if event.answer != "approve" or event.entry not in merged_ids:  # A merge approves its own push.
                last = max(last, event.batch)
    wanted = number or last
    return [event for event in reversed(newest_first) if event.batch == wanted], wanted in undone


def _has_changed_since(entry: Entry, event: Decided) -> bool:
    """Whether the entry was written after an answer. Making the local branch of approved work is part of the answer."""
    review = entry.review
    has_local_branch = review is not None and review.published and not review.pushed
    own_writes = 1 if approves_kept_work(event) and has_local_branch else 0
    return entry.version != event.version + own_writes
