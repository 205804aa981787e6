"""What a standing rule is, which entries it may answer, and how it is named. These are pure functions."""

import re
import zlib
from collections.abc import Callable, Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from fleet.clock import Duration
from gate.model.entry import TASK, Entry
from gate.model.events import Answer, Decided, Reason
from gate.policy import answers

FORMAT = 1
DEFAULT_LIMIT = 2
CLOSING_ANSWERS = ("drop", "done", "merge")

RuleReason = Literal[Reason, "review", "overdue"]
ClassInWords = Callable[[str], str]  # The lenses know what their classes are called, and the gate does not.

_CLASSES_WITHOUT_RULES = (TASK, "risk")
_LONGEST_SLUG = 40
_REASON_PHRASES: dict[str, str] = {
    "fruitless": "has had three nights without progress",
    "escalated": "is put to you by a worker",
    "approval": "waits for your approval",
    "interrupted": "keeps being cut off",
    "unsafe": "fails a try that is not safe to repeat",
    "green": "passes its contract before any work",
    "contract": "has no contract",
    "dependency": "comes after one that was dropped",
    "returning": "keeps coming back",
    "reverted": "is merged and then undone",
    "ci": "fails the forge's CI",
    "feedback": "has a comment that no revision has dealt with",
    "unmergeable": "fails to merge",
    "missed": "is assigned twice and never accepted",
    "review": "is ready for review",
    "overdue": "has been in progress for over a week",
}
_ANSWER_PHRASES: dict[Answer, str] = {
    "retry": "try it again",
    "approve": "approve it if its steps are the very ones that you approved",
    "drop": "drop it",
    "snooze": "snooze it",
    "mine": "make it yours",
    "done": "close it as done",
    "merge": "merge it, unless it is flagged or that would change your working files",
}


class Rule(Struct, kw_only=True, forbid_unknown_fields=True):
    """A rule's file: give the answer `decision` to entries of this class that wait for this `reason`.

    With no `project` it holds in all. `limit` is how often it answers for one entry, and `length` is that of a snooze.
    `steps` is the digest of the one repair that it may approve.
    """

    format: int = FORMAT
    cls: str = field(name="class")
    reason: RuleReason
    project: str | None = None
    decision: Answer
    limit: Annotated[int, Meta(ge=1, le=100, title="a whole number from 1 to 100")] = DEFAULT_LIMIT
    note: str | None = None
    length: Duration | None = None
    steps: str | None = None

    def covers(self, cls: str, reason: str | None, project: str) -> bool:
        """Whether the rule is about this question."""
        return self.cls.casefold() == cls.casefold() and self.reason == reason and self.project in (None, project)

    def would_give(self, case: Decided) -> bool:
        """Whether the rule would have given this very answer."""
        return self.decision == case.answer and self.covers(case.cls, case.reason, case.project)

    def describe(self, class_in_words: ClassInWords = str) -> str:
        """Return what the rule does, in words for the owner. A class that the owner has named keeps that name."""
        noun = class_in_words(self.cls)
        subject = f"an entry of class {self.cls}" if noun == self.cls else f"a “{noun}” entry"
        times = "once" if self.limit == 1 else f"{self.limit} times"
        limit = "" if self.decision in CLOSING_ANSWERS else f", at most {times} for each entry"
        where = self.project or "any project"
        condition = _REASON_PHRASES[self.reason]
        action = _ANSWER_PHRASES[self.decision]
        return f"When {subject} in {where} {condition}, {action}{limit}."


def why_invalid(rule: Rule) -> str | None:
    """Return why there can be no such rule, or None if there can."""
    if rule.cls.strip().lower() in _CLASSES_WITHOUT_RULES:
        return f"no rule settles the class {rule.cls}"
    if rule.decision == "merge" and not (rule.reason == "review" and rule.project):
        return "a rule merges only reviews of one project, so it needs `reason: review` and `project`"
    if rule.decision == "revise":
        return "no rule has a review revised"
    if rule.decision == "approve" and not (rule.reason == "approval" and rule.project and rule.steps):
        return "a rule approves only steps that you have approved, in one project, so it needs `steps` and `project`"
    if rule.decision in answers.QUESTIONS[rule.reason].never:
        return f"{rule.decision} is no answer to the reason {rule.reason}"
    return None


def governing_rules(rules: Mapping[str, Rule], cls: str, reason: str | None, project: str) -> dict[str, Rule]:
    """Return the rules that cover a question. If the project has its own, those for all projects yield."""
    covering = {id: rule for id, rule in rules.items() if rule.covers(cls, reason, project)}
    projects_own = {id: rule for id, rule in covering.items() if rule.project}
    return projects_own or covering


def choose_rule(rules: Mapping[str, Rule], entry: Entry, reason: str) -> str | None:
    """Return the id of the rule that answers an entry's question. If rules disagree, none does: the owner is asked."""
    governing = governing_rules(rules, entry.cls, reason, entry.project)
    decisions = {rule.decision for rule in governing.values()}
    if len(decisions) != 1:
        return None
    for id, rule in governing.items():
        if _may_answer(rule, entry):
            return id
    return None


def has_reached_limit(rule: Rule, times_answered: int) -> bool:
    """Whether the rule may answer no more for one entry. It closes one only once: what the owner reopens stays open."""
    limit = 1 if rule.decision in CLOSING_ANSWERS else rule.limit
    return times_answered >= limit


def _may_answer(rule: Rule, entry: Entry) -> bool:
    if entry.kind == "proposal" or (entry.lease and rule.reason != "overdue"):
        return False
    if rule.decision == "approve" and entry.approval != rule.steps:
        return False
    if rule.reason == "green" and rule.decision in CLOSING_ANSWERS and entry.red_at:
        return False  # It was once red, so luck or a change to the harness has turned it green.
    return not answers.why_refused(rule.decision, entry, rule.reason, by_owner=False)


def id_for(rule: Rule) -> str:
    """Return the id under which a rule is offered, and which names its file."""
    prefix = id_prefix(rule.cls, rule.reason, rule.decision)
    return f"{prefix}.{_slug(rule.project)}" if rule.project else prefix


def id_prefix(cls: str, reason: str | None, answer: Answer) -> str:
    """Return the part of an offered rule's id that does not depend on its project."""
    return f"{_slug(cls)}-{reason}-{answer}"


def _slug(text: str) -> str:
    """Return the text in a form that is fit for a file's name. If that changes it, a checksum keeps it distinct."""
    slug = "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:_LONGEST_SLUG]
    if slug == text:
        return slug
    return f"{slug}-{zlib.crc32(text.encode()):08x}".lstrip("-")
