"""The sitting's groups and offers, as text."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from fleet.files import printable
from gate.model.events import Answer
from gate.policy.sitting import Group, Item
from gate.rules import Offer
from nightdesk.cli import layout

_LINES_OF_EVIDENCE = 4
_BULLET = "     - "


def listing(groups: list[Group], offers: list[Offer], now: datetime) -> str:
    asked = (f"{question(group, now)}\n\n{choices(group, {})}" for group in groups)
    return "\n\n".join([*asked, *map(offer, offers)])


def question(group: Group, now: datetime, place: str = "") -> str:
    """Evidence that every entry shares is given once."""
    items, evidence = group.entries, _verbatim if group.reason == "approval" else _gist
    shared = [line for line in items[0].evidence if len(items) > 1 and all(line in item.evidence for item in items)]
    lines = [
        layout.heading(place + group.question),
        layout.faint(layout.wrapped(f"{count(len(items))}; class {group.cls}, reason {group.reason}")),
        "",
    ]
    for number, item in enumerate(items, 1):
        lines += _item(item, f"{number:>3}  ", now)
        lines += (evidence(line) for line in item.evidence if line not in shared)
    if shared:
        lines += ["     For each:", *map(evidence, shared)]
    return "\n".join(lines)


def choices(group: Group, keys: Mapping[Answer, str]) -> str:
    leads = (f"{keys.get(choice.answer, ''):>3}  {choice.answer:<8} " for choice in group.choices)
    return "\n".join(layout.wrapped(choice.effect, lead) for choice, lead in zip(group.choices, leads, strict=True))


def offer(offered: Offer) -> str:
    cases = (layout.wrapped(case, "  - ") for case in offered.cases)
    head = layout.heading(f"Make this a standing rule? ({offered.id})")
    return "\n".join([head, layout.wrapped(offered.sentence), "It would have settled:", *cases])


def count(entries: int) -> str:
    return "1 entry" if entries == 1 else f"{entries} entries"


def _item(item: Item, lead: str, now: datetime) -> Iterator[str]:
    yield layout.wrapped(f"{item.project}: {item.title} ({item.id}, {layout.age((now - item.since).days)})", lead)
    if item.url and not any(item.url in line for line in item.evidence):
        yield " " * len(lead) + layout.flat(item.url)  # never wrapped, so that it can be clicked


def _gist(evidence: str) -> str:
    return layout.faint(layout.wrapped(evidence, _BULLET, _LINES_OF_EVIDENCE))


def _verbatim(evidence: str) -> str:
    """What is to be approved is neither cut nor flowed: a command's lines, run together, read as another command."""
    return _BULLET + printable(evidence).replace("\n", "\n" + " " * len(_BULLET))
