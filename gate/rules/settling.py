"""Settling entries through the gate, in a rule's name."""

from collections import Counter
from collections.abc import Mapping, Sequence

from fleet.errors import BadInput
from gate.model.entry_file import EntryFile
from gate.model.events import Decided, Event, Refusal
from gate.model.roles import Actor, Refused
from gate.policy.questions import question_to_ask
from gate.rules.decisions import paused, rule_behind
from gate.rules.rule import CLOSING, Rule, chosen, is_spent
from gate.storage.batch import Batch
from gate.verbs import deciding
from gate.verbs.writing import note


def settle(batch: Batch, rules: Mapping[str, Rule], events: Sequence[Event]) -> None:
    """In rounds, since a drop puts to the owner what comes after it."""
    earlier = Counter((rule_behind(event), event.entry) for event in events if isinstance(event, Decided))
    resting = paused(events)
    seen = {entry.id for entry in batch.listing().entries.values() if entry.project in resting}
    while waiting := [e.id for e in batch.listing().entries.values() if e.id not in seen and question_to_ask(batch, e)]:
        seen.update(waiting)
        for entry_file in filter(None, map(batch.readable, sorted(waiting))):
            reason = question_to_ask(batch, entry_file.entry)
            if reason and (id := chosen(rules, entry_file.entry, reason)):
                # The rule's notes on the entry keep the count for longer than the trace is read.
                times = max(earlier[id, entry_file.entry.id], sum(note.by == id for note in entry_file.body.notes))
                if not is_spent(rules[id], times):
                    _answer(batch, entry_file, id, rules[id], times + 1)


def _answer(batch: Batch, entry_file: EntryFile, id: str, rule: Rule, time: int) -> None:
    entry = entry_file.entry
    count = None if rule.decision in CLOSING else f"A standing rule answered {rule.decision}, {time} of {rule.limit}."
    text = (rule.note or "").strip() or count
    caller, batch.actor = batch.actor, Actor("rule", id)
    try:
        deciding.decide(batch, [deciding.Decision(entry.id, rule.decision, note=text, length=rule.length)])
        if rule.decision == "approve":  # the one answer that leaves an entry open and keeps no note
            note(batch, entry.id, text or "")
    except (Refused, BadInput) as refusal:
        batch.emit(Refusal(verb="decide", reason=str(refusal), entry=entry.id, project=entry.project))
    finally:
        batch.actor = caller
