"""Which rules the owner's answers suggest. These are pure functions of events."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple, cast

from gate.model.events import Decided, Event, RuleChanged, Written
from gate.rules.rule import Rule, RuleReason, id_for, id_prefix, why_invalid

ANSWERS_NEEDED = 3


class SuggestedRule(NamedTuple):
    """A rule, and the owner's answers that suggest it."""

    rule: Rule
    cases: list[Decided]


def suggest_rules(
    events: Iterable[Event], known: Mapping[str, Rule], approved_steps: Callable[[str], str | None]
) -> dict[str, SuggestedRule]:
    """Return, by id, a rule for each streak of equal answers that no `known` rule would have given.

    `approved_steps` takes an entry's id, and returns the digest of what the owner approved on it.
    """
    suggestions = {}
    for streak in _streaks(events):
        cases = [case for case in streak if not any(rule.would_give(case) for rule in known.values())]
        if not cases:
            continue
        last = cases[-1]
        steps = approved_steps(last.entry) if last.answer == "approve" else None
        if steps:
            cases = [case for case in cases if approved_steps(case.entry) == steps and case.project == last.project]
        if len(cases) < ANSWERS_NEEDED:
            continue
        rule = _rule_for(cases, steps)
        if not why_invalid(rule):
            suggestions[id_for(rule)] = SuggestedRule(rule, cases)
    return suggestions


def _streaks(events: Iterable[Event]) -> Iterator[list[Decided]]:
    """Yield, for each class and reason, the owner's latest answers as far back as they agree. Merges go by project.

    Answers from before such a rule was last accepted, declined, revoked or suspended are left out, and so are
    merges from before one of that class was undone.
    """
    answers: dict[tuple[str, str], list[tuple[int, Decided]]] = defaultdict(list)
    last_change_by_prefix: dict[str, int] = {}
    for position, event in enumerate(events):
        if isinstance(event, RuleChanged):
            prefix = event.rule.partition(".")[0]
            last_change_by_prefix[prefix] = position
        elif isinstance(event, Written) and event.verb == "reverted":
            last_change_by_prefix[id_prefix(event.entry.cls, "review", "merge")] = position
        elif isinstance(event, Decided) and event.actor == "owner" and event.reason:
            answers[event.cls, event.reason].append((position, event))
    for (cls, reason), given in answers.items():
        _, latest = given[-1]
        last_change = last_change_by_prefix.get(id_prefix(cls, reason, latest.answer), -1)
        streak = _agreeing_tail([case for position, case in given if position > last_change])
        if latest.answer != "merge":
            yield streak
            continue
        for project in dict.fromkeys(case.project for case in streak):
            yield [case for case in streak if case.project == project]


def _agreeing_tail(cases: list[Decided]) -> list[Decided]:
    """Return the last answers that agree. A sitting's answers have no order, so one that differs rules out them all."""
    differing_batches = {case.batch for case in cases if case.answer != cases[-1].answer}
    newest_first = takewhile(lambda case: case.batch not in differing_batches, reversed(cases))
    return list(newest_first)[::-1]


def _rule_for(cases: list[Decided], steps: str | None) -> Rule:
    """Return the rule that gives these answers. It has a project, or a note, only if they all share it."""
    last = cases[-1]
    return Rule(
        cls=last.cls,
        reason=cast(RuleReason, last.reason),
        project=last.project if all(case.project == last.project for case in cases) else None,
        decision=last.answer,
        note=last.note if all(case.note == last.note for case in cases) else None,
        steps=steps,
    )
