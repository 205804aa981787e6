"""What a rule is, and which entries it may settle. Pure functions."""

import re
import zlib
from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from fleet.clock import Duration
from gate.model.entry import TASK, Entry
from gate.model.events import Answer, Reason
from gate.policy import answers

FORMAT = 1
DEFAULT_LIMIT = 2
CLOSING = ("drop", "done")

Question = Literal[Reason, "review", "overdue"]

_OWNERS_ALONE = (TASK, "risk")
_LONGEST_WORD = 40
_WHEN: dict[str, str] = {
    "fruitless": "has had three nights without progress",
    "escalated": "is put to you by a worker",
    "approval": "waits for your approval",
    "interrupted": "keeps being cut off",
    "unsafe": "fails a try that is not safe to repeat",
    "green": "passes its contract before any work",
    "contract": "has no contract",
    "dependency": "comes after one that was dropped",
    "returning": "keeps coming back",
    "ci": "fails the forge's CI",
    "missed": "is assigned twice and never accepted",
    "review": "is ready for review",
    "overdue": "has been in progress for over a week",
}
_THEN: dict[Answer, str] = {
    "retry": "try it again",
    "approve": "approve it if its steps are the very ones that you approved",
    "drop": "drop it",
    "snooze": "snooze it",
    "mine": "make it yours",
    "done": "close it as done",
}


class Rule(Struct, kw_only=True, forbid_unknown_fields=True):
    """With no `project` it holds in all. `steps` is the digest of the one repair that it may approve."""

    format: int = FORMAT
    cls: str = field(name="class")
    reason: Question
    project: str | None = None
    decision: Answer
    limit: Annotated[int, Meta(ge=1, le=100, title="a whole number from 1 to 100")] = DEFAULT_LIMIT
    note: str | None = None
    length: Duration | None = None
    steps: str | None = None

    def covers(self, cls: str, reason: str | None, project: str) -> bool:
        return (self.cls.casefold(), self.reason) == (cls.casefold(), reason) and self.project in (None, project)

    @property
    def sentence(self) -> str:
        times = "once" if self.limit == 1 else f"{self.limit} times"
        limit = "" if self.decision in CLOSING else f", at most {times} for each entry"
        where = self.project or "any project"
        return f"When an entry of class {self.cls} in {where} {_WHEN[self.reason]}, {_THEN[self.decision]}{limit}."


def objection(rule: Rule) -> str | None:
    """Why there can be no such rule."""
    if rule.cls.strip().lower() in _OWNERS_ALONE:
        return f"no rule settles the class {rule.cls}"
    if rule.decision == "merge":
        return "no rule merges"
    if rule.decision == "approve" and not (rule.reason == "approval" and rule.project and rule.steps):
        return "a rule approves only steps that you have approved, in one project, so it needs `steps` and `project`"
    if rule.decision in answers.QUESTIONS[rule.reason].never:
        return f"{rule.decision} is no answer to the reason {rule.reason}"
    return None


def governing(rules: Mapping[str, Rule], cls: str, reason: str | None, project: str) -> dict[str, Rule]:
    """A project's own rules go before those for all projects."""
    covering = {id: rule for id, rule in rules.items() if rule.covers(cls, reason, project)}
    return {id: rule for id, rule in covering.items() if rule.project} or covering


def chosen(rules: Mapping[str, Rule], entry: Entry, reason: str) -> str | None:
    """Where rules disagree, the owner is asked."""
    found = governing(rules, entry.cls, reason, entry.project)
    if len({rule.decision for rule in found.values()}) != 1:
        return None
    return next((id for id, rule in found.items() if _fits(rule, entry)), None)


def is_spent(rule: Rule, times: int) -> bool:
    """An entry that it closed and that is open again was reopened by the owner, and stays theirs."""
    return times >= (1 if rule.decision in CLOSING else rule.limit)


def _fits(rule: Rule, entry: Entry) -> bool:
    if entry.kind == "proposal" or (entry.lease and rule.reason != "overdue"):
        return False
    if rule.decision == "approve" and entry.approval != rule.steps:
        return False
    return not answers.why_refused(rule.decision, entry, rule.reason, by_owner=False)


def name(rule: Rule) -> str:
    family = family_of(rule.cls, rule.reason, rule.decision)
    return f"{family}.{_word(rule.project)}" if rule.project else family


def family_of(cls: str, reason: str | None, answer: Answer) -> str:
    """What the names of offered rules share, whatever their scope."""
    return f"{_word(cls)}-{reason}-{answer}"


def _word(text: str) -> str:
    """Fit for a file's name, and different for different texts."""
    word = "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:_LONGEST_WORD]
    return word if word == text else f"{word}-{zlib.crc32(text.encode()):08x}".lstrip("-")
