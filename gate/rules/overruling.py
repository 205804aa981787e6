"""Which rules the owner has overruled. Pure functions of events."""

from collections.abc import Iterator, Mapping, Sequence

from gate.model.events import Decided, Event, NightClosed, NightOpened, RuleChanged, Written
from gate.rules.decisions import rule_behind
from gate.rules.rule import CLOSING, Rule, governing


def overruled(events: Sequence[Event], active: Mapping[str, Rule]) -> dict[str, str]:
    """How each was, in words. Only what happened since a rule last changed counts against it."""
    found: dict[str, str] = {}
    settled: dict[str, Decided] = {}
    unseen = _first_unseen(events)
    for place, event in enumerate(events):
        if isinstance(event, RuleChanged):
            found.pop(event.rule, None)
        elif isinstance(event, Decided) and rule_behind(event):
            settled[event.entry] = event
        elif event.actor == "owner":
            for id, how in _against(event, settled, active):
                if id in active and place >= unseen:
                    found.setdefault(id, how)
    return found


def _against(event: Event, settled: dict[str, Decided], active: Mapping[str, Rule]) -> Iterator[tuple[str, str]]:
    """An entry leaves `settled` once the owner has had a later word on it."""
    if (
        isinstance(event, Written)
        and event.verb in ("reopen", "adopt")
        and event.entry.state not in ("done", "dropped")
    ):
        if (earlier := settled.get(event.entry.id)) and earlier.answer in CLOSING:
            del settled[earlier.entry]
            yield rule_behind(earlier) or "", f"you reopened {earlier.title!r}"
    elif isinstance(event, Decided):
        how = f"you answered {event.answer} to {event.title!r}"
        if (earlier := settled.pop(event.entry, None)) and _contradicts(event, earlier):
            yield rule_behind(earlier) or "", how
        for id, rule in governing(active, event.cls, event.reason, event.project).items():
            if rule.decision != event.answer:
                yield id, how


def _contradicts(answer: Decided, earlier: Decided) -> bool:
    """Not an answer to a new question, such as the review that a retry led to, nor finishing what was made yours."""
    same_question = answer.reason in (None, earlier.reason)
    return same_question and answer.answer != earlier.answer and (earlier.answer, answer.answer) != ("mine", "done")


def _first_unseen(events: Sequence[Event]) -> int:
    """A whole night has weighed all that came before it. So older answers cannot suspend a new or edited file."""
    unseen = opened = 0
    for place, event in enumerate(events):
        if isinstance(event, NightOpened) and not event.holiday:
            opened = place
        elif isinstance(event, NightOpened):
            opened = unseen
        elif isinstance(event, NightClosed) and not event.failure:
            unseen = opened
    return unseen
