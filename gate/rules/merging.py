"""The standing rules that answer `merge`. A merge needs git, so the drain makes it, and asks here."""

from collections.abc import Container

from gate.model.entry import Entry
from gate.model.events import Decided
from gate.model.roles import Actor
from gate.policy.merging import may_merge_unasked
from gate.rules import decisions, overruling
from gate.rules.rule import choose_rule
from gate.rules.rule_files import RuleFiles
from gate.storage.batch import Batch
from gate.verbs import deciding


def merges_unasked(batch: Batch, entry: Entry, auto_merge: Container[str]) -> bool:
    """Whether nothing in the queue holds a review back, and `auto_merge` has its class or a rule covers it."""
    return may_merge_unasked(batch, entry) and is_allowed(batch, entry, auto_merge)


def is_allowed(batch: Batch, entry: Entry, auto_merge: Container[str]) -> bool:
    """Whether `auto_merge` or a rule names the entry's kind of work."""
    return entry.cls in auto_merge or find_rule(batch, entry) is not None


def find_rule(batch: Batch, entry: Entry) -> str | None:
    """Return the id of the rule that merges this review, unless it is overruled or has merged the entry before."""
    rules = RuleFiles(batch).active
    rule_id = choose_rule(rules, entry, "review")
    if not rule_id or rules[rule_id].decision != "merge":
        return None
    events = decisions.read_recent(batch)
    if rule_id in overruling.find_overruled(events, rules):
        return None
    answers = [event for event in events if isinstance(event, Decided) and event.entry == entry.id]
    return None if any(decisions.acting_rule_id(answer) == rule_id for answer in answers) else rule_id


def record_merges(batch: Batch, entries: list[Entry]) -> None:
    """Record the answer `merge` in the name of each entry's rule. An entry that no rule covers is passed over."""
    batch.actor.require("judge")
    caller = batch.actor
    for entry in entries:
        rule_id = find_rule(batch, entry)
        if not rule_id:
            continue
        batch.actor = Actor("rule", rule_id)
        try:
            deciding.record_merges(batch, [entry])
        finally:
            batch.actor = caller
