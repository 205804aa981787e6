"""A sitting's questions and offered rules, as text for the terminal."""

from collections.abc import Mapping
from datetime import datetime

from fleet.files import printable
from gate.model.entry import how_to_give_contract
from gate.model.events import Answer
from nightdesk.api.rules import Offer
from nightdesk.api.sitting import Agenda, Group, Item
from nightdesk.cli import layout

_MAX_EVIDENCE_LINES = 4
_MAX_EXCERPT_LINES = 12
_BULLET = "     - "


def format_agenda(agenda: Agenda, now: datetime) -> str:
    """Return every question with its choices, and then every offer."""
    questions = [f"{format_question(group, now)}\n\n{format_choices(group, {})}" for group in agenda.groups]
    offers = [format_offer(offer) for offer in agenda.offers]
    return "\n\n".join(questions + offers)


def format_question(group: Group, now: datetime, prefix: str = "") -> str:
    """Return a group's question and its numbered entries. Evidence that every entry shares is given once, last."""
    format_evidence = _evidence_verbatim if group.reason == "approval" else _evidence_in_short
    shared = _shared_evidence(group.entries)
    about = f"{count_entries(len(group.entries))}; class {group.cls}, reason {group.reason}"
    lines = [layout.heading(prefix + group.question), layout.faint(layout.wrap(about)), ""]
    for number, item in enumerate(group.entries, 1):
        lines += _entry_lines(item, number, now)
        lines += [format_evidence(evidence) for evidence in item.evidence if evidence not in shared]
        lines += _excerpt_lines(item.excerpt)
        lines += _next_step_lines(group, item)
    if shared:
        lines.append("     For each:")
        lines += [format_evidence(evidence) for evidence in shared]
    return "\n".join(lines)


def format_choices(group: Group, keys: Mapping[Answer, str]) -> str:
    """Return a line for each answer that the group offers: its key if it has one, its name, and what it does."""
    lines = []
    for choice in group.choices:
        key = keys.get(choice.answer, "")
        lines.append(layout.wrap(choice.effect, f"{key:>3}  {choice.answer:<8} "))
    return "\n".join(lines)


def format_offer(offer: Offer) -> str:
    heading = layout.heading(f"Make this a standing rule? ({offer.id})")
    cases = [layout.wrap(case, "  - ") for case in offer.cases]
    return "\n".join([heading, layout.wrap(offer.sentence), "It would have settled:", *cases])


def count_entries(count: int) -> str:
    return "1 entry" if count == 1 else f"{count} entries"


def _shared_evidence(items: list[Item]) -> list[str]:
    """Return the evidence that all of several entries have."""
    first, *others = items
    if not others:
        return []
    return [evidence for evidence in first.evidence if all(evidence in other.evidence for other in others)]


def _entry_lines(item: Item, number: int, now: datetime) -> list[str]:
    prefix = f"{number:>3}  "
    age = layout.format_age((now - item.since).days)
    lines = [layout.wrap(f"{item.project}: {item.title} ({item.id}, {age})", prefix)]
    if item.url and not any(item.url in evidence for evidence in item.evidence):
        lines.append(" " * len(prefix) + layout.one_line(item.url))  # It is never wrapped, so that it can be clicked.
    return lines


def _next_step_lines(group: Group, item: Item) -> list[str]:
    """Return the command that the question calls for. It is never wrapped, so that it can be copied."""
    if group.reason == "contract":
        return [_BULLET + how_to_give_contract(item.id)]
    if group.needs_approval:
        return [f"{_BULLET}The whole change: nightdesk diff {item.id}"]
    return []


def _excerpt_lines(excerpt: str) -> list[str]:
    margin = " " * len(_BULLET) + "| "
    lines = [margin + printable(line).expandtabs() for line in excerpt.splitlines()[:_MAX_EXCERPT_LINES]]
    return [layout.faint(layout.truncate(line, layout.terminal_width())) for line in lines]


def _evidence_in_short(evidence: str) -> str:
    return layout.faint(layout.wrap(evidence, _BULLET, max_lines=_MAX_EVIDENCE_LINES))


def _evidence_verbatim(evidence: str) -> str:
    """Return what is to be approved, neither cut nor wrapped. A command's lines, joined, read as another command."""
    return _BULLET + printable(evidence).replace("\n", "\n" + " " * len(_BULLET))
