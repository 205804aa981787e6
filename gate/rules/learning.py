"""Which rules the owner's answers suggest. Pure functions of events."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple, cast

from gate.model.events import Decided, Event, RuleChanged
from gate.rules.rule import Question, Rule, family_of, name, objection

RUN = 3

StepsOf = Callable[[str], str | None]


class Lesson(NamedTuple):
    rule: Rule
    cases: list[Decided]


def lessons(events: Iterable[Event], known: Mapping[str, Rule], steps_of: StepsOf) -> dict[str, Lesson]:
    """By the rule's id. `steps_of` gives what the owner approved on an entry."""
    found = {}
    for run in _runs(events):
        cases = [case for case in run if not any(_says_so(rule, case) for rule in known.values())]
        steps = steps_of(cases[-1].entry) if cases and cases[-1].answer == "approve" else None
        if steps:
            cases = [case for case in cases if (case.project, steps_of(case.entry)) == (cases[-1].project, steps)]
        if len(cases) >= RUN and not objection(rule := _rule(cases, steps)):
            found[name(rule)] = Lesson(rule, cases)
    return found


def _runs(events: Iterable[Event]) -> Iterator[list[Decided]]:
    """For each class and reason, the owner's latest answers, as far back as they agree and led to no rule yet."""
    answers: dict[tuple[str, str], list[tuple[int, Decided]]] = defaultdict(list)
    changed: dict[str, int] = {}
    for place, event in enumerate(events):
        if isinstance(event, RuleChanged):
            changed[event.rule.partition(".")[0]] = place
        elif isinstance(event, Decided) and event.actor == "owner" and event.reason:
            answers[event.cls, event.reason].append((place, event))
    for (cls, reason), given in answers.items():
        answer = given[-1][1].answer
        start = changed.get(family_of(cls, reason, answer), -1)
        yield _agreeing([case for place, case in given if place > start])


def _agreeing(cases: list[Decided]) -> list[Decided]:
    """A sitting's answers have no order, so one that differs breaks the run for the whole sitting."""
    broken = {case.batch for case in cases if case.answer != cases[-1].answer}
    return list(takewhile(lambda case: case.batch not in broken, reversed(cases)))[::-1]


def _says_so(rule: Rule, case: Decided) -> bool:
    return rule.decision == case.answer and rule.covers(case.cls, case.reason, case.project)


def _rule(cases: list[Decided], steps: str | None) -> Rule:
    last = cases[-1]
    return Rule(
        cls=last.cls,
        reason=cast(Question, last.reason),
        project=last.project if all(case.project == last.project for case in cases) else None,
        decision=last.answer,
        note=last.note if all(case.note == last.note for case in cases) else None,
        steps=steps,
    )
