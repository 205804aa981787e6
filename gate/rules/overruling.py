"""Which rules the owner has overruled, by another answer, an undo, a `reopen` or a revert. Pure functions of events."""

from collections.abc import Iterator, Mapping, Sequence

from gate.model.events import Decided, Event, NightClosed, NightOpened, RuleChanged, Undone, Written
from gate.rules.decisions import acting_rule_id, is_undone
from gate.rules.rule import CLOSING_ANSWERS, Rule, governing_rules


def find_overruled(events: Sequence[Event], active: Mapping[str, Rule]) -> dict[str, str]:
    """Return, by id, how each overruled rule was overruled. Only what happened since a rule last changed counts."""
    overruled: dict[str, str] = {}
    rule_answers: dict[str, Decided] = {}  # the last answer that a rule gave, by the entry's id
    first_unchecked = _first_unchecked_position(events)
    for position, event in enumerate(events):
        if isinstance(event, RuleChanged):
            overruled.pop(event.rule, None)
        elif isinstance(event, Decided) and acting_rule_id(event):
            rule_answers[event.entry] = event
        elif event.actor == "owner" or _is_revert(event):
            for id, how in _rules_contradicted(event, rule_answers, active):
                if id in active and position >= first_unchecked:
                    overruled.setdefault(id, how)
    return overruled


def find_unfounded(events: Sequence[Event], active: Mapping[str, Rule]) -> dict[str, str]:
    """Return, by id, how the owner took back an answer that had led to a rule. `events` include the undone answers."""
    unfounded: dict[str, str] = {}
    answers: list[Decided] = []
    grounds: dict[str, list[Decided]] = {}  # the answers before each rule was accepted that it would have given
    for event in events:
        if isinstance(event, Decided) and event.actor == "owner":
            answers.append(event)
        elif isinstance(event, RuleChanged) and event.rule in active:
            unfounded.pop(event.rule, None)
            grounds[event.rule] = [answer for answer in answers if active[event.rule].would_give(answer)]
        elif isinstance(event, Undone | Written) and event.actor == "owner":
            for id, cases in grounds.items():
                taken_back = [case for case in cases if _takes_back(event, case)]
                if taken_back:
                    unfounded.setdefault(id, f"you took back the answer to {taken_back[0].title!r} that led to it")
    return unfounded


def _takes_back(event: Undone | Written, answer: Decided) -> bool:
    if isinstance(event, Undone):
        return is_undone(answer, [event.batch])
    return event.entry.id == answer.entry and answer.answer in CLOSING_ANSWERS and event.verb == "reopen"


def _rules_contradicted(
    event: Event, rule_answers: dict[str, Decided], active: Mapping[str, Rule]
) -> Iterator[tuple[str, str]]:
    """Yield the id of each rule that an event of the owner's goes against, and how it does.

    An entry is taken out of `rule_answers` once the owner has had a later word on it.
    """
    if isinstance(event, Written) and _is_revert(event):
        earlier = rule_answers.pop(event.entry.id, None)
        if earlier and earlier.answer == "merge":
            yield acting_rule_id(earlier) or "", f"its merge of {earlier.title!r} was undone"
    elif isinstance(event, Written) and _may_reopen(event):
        earlier = rule_answers.get(event.entry.id)
        if earlier and earlier.answer in CLOSING_ANSWERS:
            del rule_answers[earlier.entry]
            yield acting_rule_id(earlier) or "", f"you reopened {earlier.title!r}"
    elif isinstance(event, Decided):
        how = f"you answered {event.answer} to {event.title!r}"
        earlier = rule_answers.pop(event.entry, None)
        if earlier and _contradicts(event, earlier):
            yield acting_rule_id(earlier) or "", how
        for id, rule in governing_rules(active, event.cls, event.reason, event.project).items():
            if rule.decision != event.answer:
                yield id, how


def _is_revert(event: Event) -> bool:
    return isinstance(event, Written) and event.verb == "reverted"


def _may_reopen(event: Written) -> bool:
    """Whether the write is a `reopen`, or a hand edit, that leaves its entry open."""
    return event.verb in ("reopen", "adopt") and event.entry.state not in ("done", "dropped")


def _contradicts(later: Decided, earlier: Decided) -> bool:
    """Whether the owner's later answer goes against a rule's earlier one on the same entry."""
    if later.reason not in (None, earlier.reason):
        return False  # It answers a new question, such as the review that a retry led to.
    if earlier.answer == "mine" and later.answer == "done":
        return False  # The owner finished what the rule made theirs.
    return later.answer != earlier.answer


def _first_unchecked_position(events: Sequence[Event]) -> int:
    """Return where the last night that ran in full began.

    That night checked all earlier answers against the rules, so they cannot suspend a new or edited rule file.
    """
    first_unchecked = 0
    night_start = 0
    for position, event in enumerate(events):
        if isinstance(event, NightOpened):
            night_start = first_unchecked if event.holiday else position  # On holiday a night checks nothing.
        elif isinstance(event, NightClosed) and not event.failure:
            first_unchecked = night_start
    return first_unchecked
