"""Answering the questions that wait for the owner, through the gate and in a rule's name."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence

from fleet.errors import BadInput
from gate.model.entry import Entry
from gate.model.events import Decided, Event, Refusal
from gate.model.roles import Actor, Refused
from gate.policy.questions import question_to_ask
from gate.rules.decisions import acting_rule_id
from gate.rules.rule import CLOSING_ANSWERS, Rule, choose_rule, has_reached_limit
from gate.storage.batch import Batch
from gate.verbs import deciding, writing


def answer_waiting(batch: Batch, rules: Mapping[str, Rule], events: Sequence[Event], paused: Container[str]) -> None:
    """Answer every question that a rule covers, except in paused projects. `events` are the recent ones.

    It works in rounds, since dropping an entry raises a question about each entry that comes after it.
    """
    traced_answers = Counter((acting_rule_id(event), event.entry) for event in events if isinstance(event, Decided))
    passed_ids = {entry.id for entry in batch.listing().entries.values() if entry.project in paused}
    while waiting_ids := _waiting_ids(batch, passed_ids):
        passed_ids.update(waiting_ids)
        for id in waiting_ids:
            entry_file = batch.find_readable(id)
            if entry_file is None:
                continue
            reason = question_to_ask(batch, entry_file.entry)
            rule_id = choose_rule(rules, entry_file.entry, reason) if reason else None
            if rule_id is None or rules[rule_id].decision == "merge":  # The drain makes merges.
                continue
            # The rule's notes on the entry keep the count for longer than the trace is read.
            own_notes = [note for note in entry_file.body.notes if note.by == rule_id]
            times_answered = max(traced_answers[rule_id, id], len(own_notes))
            if not has_reached_limit(rules[rule_id], times_answered):
                _answer(batch, entry_file.entry, rule_id, rules[rule_id], ordinal=times_answered + 1)


def _waiting_ids(batch: Batch, passed_ids: Container[str]) -> list[str]:
    """Return the sorted ids of the entries that have a question, without those in `passed_ids`."""
    entries = batch.listing().entries.values()
    return sorted(entry.id for entry in entries if entry.id not in passed_ids and question_to_ask(batch, entry))


def _answer(batch: Batch, entry: Entry, rule_id: str, rule: Rule, *, ordinal: int) -> None:
    """Give the rule's answer, its `ordinal`-th on this entry. A refusal is recorded, and stops no other answer."""
    text = (rule.note or "").strip() or None
    if text is None and rule.decision not in CLOSING_ANSWERS:
        text = f"A standing rule answered {rule.decision}, {ordinal} of {rule.limit}."
    caller = batch.actor
    batch.actor = Actor("rule", rule_id)
    try:
        deciding.decide(batch, [deciding.Decision(entry.id, rule.decision, note=text, length=rule.length)])
        if rule.decision == "approve":  # the one answer that leaves an entry open and keeps no note
            writing.note(batch, entry.id, text or "")
    except (Refused, BadInput) as refusal:
        batch.emit(Refusal(verb="decide", reason=str(refusal), entry=entry.id, project=entry.project))
    finally:
        batch.actor = caller
