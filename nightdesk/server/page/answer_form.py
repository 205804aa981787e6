"""The fields of a form of answers: how they are named, and what a sent one means.

A group has `answer:NAME@STAMP` and `note:NAME`, and an entry `answer:ID@VERSION` and `note:ID`. The stamp changes
with the group's entries, so neither the server nor a browser fills an old answer in for what was not seen.
`shown:ID` holds an entry's version and its group's field. `along:ID` holds the version of an entry that has no
fields of its own, and merges with the one that is shown.
"""

import hashlib
from collections import defaultdict
from typing import NamedTuple, cast, get_args
from urllib.parse import quote

from fleet.errors import BadInput
from gate.model.events import Answer
from gate.model.wording import is_blank
from nightdesk.api.deciding import Decision, Note
from nightdesk.api.sitting import Group, Item
from nightdesk.server.page.forms import FormFields, parse_number

_LATER = "later"  # The choice that gives no answer.


class SentAnswers(NamedTuple):
    """A form's answers, and its notes on entries that got none. `note_fields` has, by id, the fields of each note."""

    decisions: list[Decision]
    notes: list[Note]
    note_fields: dict[str, list[str]]


def group_name(group: Group) -> str:
    marks = {"flagged": group.flagged, "kept": group.kept_work, "push": group.needs_approval}
    return "/".join([quote(group.cls), group.reason, *(mark for mark, applies in marks.items() if applies)])


def describe_shown(items: list[Item]) -> str:
    """Return the ids and versions of the entries that an answer would be about."""
    return " ".join(f"{item.id}@{item.version}" for item in items)


def stamp(items: list[Item]) -> str:
    return hashlib.sha256(describe_shown(items).encode()).hexdigest()[:8]


def read(form: FormFields) -> SentAnswers:
    """Return what a sent form says. An entry takes its own answer, or else its group's."""
    versions_by_group: dict[str, dict[str, int]] = defaultdict(dict)
    for id, shown in _fields_of_kind(form, "shown").items():
        version, _, group = shown.partition(" ")
        versions_by_group[group][id] = parse_number(version, "a version")
    sent = SentAnswers([], [], {})
    for group, versions in versions_by_group.items():
        _read_group(form, group, versions, sent)
    if any(decision.answer == "merge" for decision in sent.decisions):
        for id, version in _fields_of_kind(form, "along").items():
            sent.decisions.append(Decision(id, "merge", parse_number(version, "a version")))
    return sent


def _read_group(form: FormFields, group: str, versions: dict[str, int], sent: SentAnswers) -> None:
    """Add a group's answers to `sent`. Its note goes to the entries that take its answer, or if none does, to all."""
    group_answer = form.get(f"answer:{group}")
    answers = {id: form.get(f"answer:{id}@{version}", group_answer) for id, version in versions.items()}
    follower_ids = {id for id, answer in answers.items() if answer and answer == group_answer} or set(answers)
    group_note = f"note:{group.partition('@')[0]}"
    for id, answer in answers.items():
        names = [group_note, f"note:{id}"] if id in follower_ids else [f"note:{id}"]
        sent.note_fields[id] = [name for name in names if not is_blank(form.get(name, ""))]
        note = "\n\n".join(form[name].strip() for name in sent.note_fields[id])
        if answer in get_args(Answer):
            sent.decisions.append(Decision(id, cast(Answer, answer), versions[id], note=note or None))
        elif answer and answer != _LATER:
            raise BadInput(f"{answer[:40]!r} is not an answer")
        elif note:
            sent.notes.append(Note(id, versions[id], note))


def _fields_of_kind(form: FormFields, kind: str) -> dict[str, str]:
    return {name.removeprefix(f"{kind}:"): text for name, text in form.items() if name.startswith(f"{kind}:")}
