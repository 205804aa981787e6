"""Standing rules, which answer a repeated question for the owner.

A rule is offered once the owner has given the same answer three times, and acts only after it is accepted.
"""

from collections.abc import Container
from datetime import datetime

from msgspec import Struct, field

from gate.model.events import Answer, Decided, Event, RuleChanged
from gate.model.roles import Refused
from gate.rules import applying, decisions, learning, overruling
from gate.rules.rule import ClassInWords, Rule
from gate.rules.rule_files import RuleFiles
from gate.storage.batch import Batch


class Offer(Struct):
    """A rule that the owner can accept. `sentence` says what it does, and `cases` names the answers behind it."""

    id: str
    cls: str = field(name="class")
    decision: Answer
    sentence: str
    cases: list[str]
    reason: str = ""
    project: str | None = None


class SettledCase(Struct):
    """An answer that a rule gave to the entry `id`."""

    id: str
    project: str
    title: str
    at: datetime | None


class SavedRule(Struct):
    """A rule that has a file. `settled` has its recent answers, the latest first, and `why` is why it was suspended."""

    id: str
    cls: str = field(name="class")
    decision: Answer
    sentence: str
    reason: str
    project: str | None
    file: str
    settled: list[SettledCase]
    why: str


class Overview(Struct):
    """All rules by their state, and the files that cannot be read. `rules --json` prints this, so it is public."""

    offered: list[Offer]
    active: list[SavedRule]
    suspended: list[SavedRule]
    faults: list[str]


def offers(batch: Batch, in_words: ClassInWords) -> list[Offer]:
    """Return the rules that the owner's answers suggest. This writes nothing."""
    return _build_offers(batch, RuleFiles(batch), in_words)


def overview(batch: Batch, in_words: ClassInWords) -> Overview:
    """Suspend any rule that the owner has overruled, and return all rules."""
    saved_rules = RuleFiles(batch)
    _suspend_overruled(batch, saved_rules)
    events = decisions.read_recent(batch) if saved_rules.paths else []
    return Overview(
        offered=_build_offers(batch, saved_rules, in_words),
        active=[_as_saved(id, rule, saved_rules, events, in_words) for id, rule in saved_rules.active.items()],
        suspended=[_as_saved(id, rule, saved_rules, events, in_words) for id, rule in saved_rules.suspended.items()],
        faults=saved_rules.faults,
    )


def faults(batch: Batch) -> list[str]:
    """Return a message for each rule file that cannot be read."""
    return RuleFiles(batch).faults


def has_suspended(batch: Batch) -> bool:
    return bool(RuleFiles(batch).suspended)


def accept(batch: Batch, id: str) -> None:
    """Make an offered or a suspended rule active. Accepting an active one forgives any answer against it."""
    batch.actor.require("accept a rule")
    saved_rules = RuleFiles(batch)
    if id in saved_rules.suspended:
        saved_rules.resume(id)
    elif id not in saved_rules.active:
        saved_rules.add(id, _offered_rule(batch, saved_rules, id))
    batch.emit(RuleChanged(rule=id, change="accepted", what=saved_rules.active[id].describe()))


def decline(batch: Batch, id: str) -> None:
    """Turn down an offered rule. It is offered again only after the owner gives that answer three more times."""
    batch.actor.require("decline a rule")
    rule = _offered_rule(batch, RuleFiles(batch), id)
    batch.emit(RuleChanged(rule=id, change="declined", what=rule.describe()))


def revoke(batch: Batch, id: str) -> None:
    """Move a rule's file to revoked/. A rule that is only offered is declined."""
    batch.actor.require("revoke a rule")
    saved_rules = RuleFiles(batch)
    if id not in saved_rules.paths:
        decline(batch, id)
        return
    rule = (saved_rules.active | saved_rules.suspended).get(id)
    saved_rules.revoke(id)
    batch.emit(RuleChanged(rule=id, change="revoked", what=rule.describe() if rule else ""))


def apply(batch: Batch, paused: Container[str]) -> None:
    """Let the active rules answer the questions that wait, each in its own name, except in `paused` projects."""
    batch.actor.require("judge")
    saved_rules = RuleFiles(batch)
    if saved_rules.active:
        batch.listing()  # adopts hand edits, one of which may overrule a rule
        events = _suspend_overruled(batch, saved_rules)
        applying.answer_waiting(batch, saved_rules.active, events, paused)


def _suspend_overruled(batch: Batch, saved_rules: RuleFiles) -> list[Event]:
    """Suspend each rule that the owner has answered against. Return the events that were read for it."""
    all_events = decisions.read_with_undone(batch) if saved_rules.active else []
    events = decisions.without_undone(all_events)
    unfounded = overruling.find_unfounded(all_events, saved_rules.active)
    overruled = overruling.find_overruled(events, saved_rules.active)
    for id, how in (unfounded | overruled).items():
        saved_rules.suspend(id)
        batch.emit(RuleChanged(rule=id, change="suspended", what=how))
    return events


def _suggestions(batch: Batch, saved_rules: RuleFiles) -> dict[str, learning.SuggestedRule]:
    """Return, by id, the suggested rules that have no file yet."""

    def approved_steps(entry_id: str) -> str | None:
        entry_file = batch.find_readable(entry_id)
        return entry_file.entry.approved if entry_file else None

    known = saved_rules.active | saved_rules.suspended
    suggestions = learning.suggest_rules(decisions.read_recent(batch), known, approved_steps)
    return {id: suggestion for id, suggestion in suggestions.items() if id not in saved_rules.paths}


def _build_offers(batch: Batch, saved_rules: RuleFiles, in_words: ClassInWords) -> list[Offer]:
    return [
        Offer(
            id=id,
            cls=rule.cls,
            decision=rule.decision,
            sentence=rule.describe(in_words),
            cases=[f"{case.project}: {case.title}" for case in cases],
            reason=rule.reason,
            project=rule.project,
        )
        for id, (rule, cases) in _suggestions(batch, saved_rules).items()
    ]


def _as_saved(id: str, rule: Rule, saved_rules: RuleFiles, events: list[Event], in_words: ClassInWords) -> SavedRule:
    answers = [event for event in events if isinstance(event, Decided) and decisions.acting_rule_id(event) == id]
    changes = [event for event in events if isinstance(event, RuleChanged) and event.rule == id]
    has_reason = id in saved_rules.suspended and changes and changes[-1].change == "suspended"
    return SavedRule(
        id=id,
        cls=rule.cls,
        decision=rule.decision,
        sentence=rule.describe(in_words),
        reason=rule.reason,
        project=rule.project,
        file=str(saved_rules.paths[id]),
        settled=[SettledCase(answer.entry, answer.project, answer.title, answer.at) for answer in reversed(answers)],
        why=changes[-1].what if has_reason else "",
    )


def _offered_rule(batch: Batch, saved_rules: RuleFiles, id: str) -> Rule:
    suggestion = _suggestions(batch, saved_rules).get(id)
    if suggestion:
        return suggestion.rule
    raise Refused(f"no rule {id!r} is offered").with_hint(
        "`nightdesk rules` lists the rules, and the files that cannot be read"
    )
