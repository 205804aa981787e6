"""The sitting as one form.

A group's fields are `answer:NAME` and `note:NAME`, and an entry that is split off has the same under its id.
`shown:ID` holds the version and the group that the entry was shown in, so no answer reaches what was not seen.
"""

from collections import Counter
from typing import Any, NamedTuple, cast, get_args
from urllib.parse import quote

from brief.text import plural
from fleet.errors import BadInput
from gate import rules
from gate.model.events import Answer
from gate.model.roles import OWNER, Refused
from gate.policy import sitting
from gate.storage.batch import Gate
from gate.verbs.deciding import Decision, undo
from nightdesk.api import deciding
from nightdesk.server.page import reading
from nightdesk.server.page.visit import Form, Outcome, Visit, number

MAX_SHOWN = 200

_LATER = "later"


class Question(NamedTuple):
    """A group, with the entries that fit on the page. `answers` were given before a refusal, and still apply."""

    name: str
    group: sitting.Group
    entries: list[sitting.Item]
    answers: Form


def view(visit: Visit) -> dict[str, Any]:
    with visit.gate.batch() as batch:
        groups, offers = sitting.groups(batch), rules.offers(batch)
        branches = Counter((entry.project, entry.review.branch) for entry in batch.busy() if entry.review)
    return {
        "questions": [_question(group, visit.outcome.kept) for group in groups],
        "waiting": sum(len(group.entries) for group in groups),
        "offers": offers,
        "branches": branches,
        "note": reading.note(visit.gate.home),
    }


def act(gate: Gate, form: Form) -> Outcome:
    if "undo" in form:
        with gate.batch(OWNER, "undo") as batch:
            return Outcome(f"Took back {plural(len(undo(batch)), 'answer')}.")
    if "accept" in form:
        with gate.batch(OWNER, "decide") as batch:
            rules.accept(batch, form["accept"])
        return Outcome("The rule is accepted, and acts from the next night on.")
    if "decline" in form:
        with gate.batch(OWNER, "decide") as batch:
            rules.decline(batch, form["decline"])
        return Outcome("The rule is declined.")
    return _commit(gate, form)


def _question(group: sitting.Group, kept: Form) -> Question:
    name, entries = f"{quote(group.cls)}/{group.reason}", group.entries[:MAX_SHOWN]
    unchanged = all(kept.get(f"shown:{item.id}") == f"{item.version} {name}" for item in entries)
    return Question(name, group, entries, kept if unchanged else {})


def _commit(gate: Gate, form: Form) -> Outcome:
    if not (decisions := _decisions(form)):
        return Outcome(problems=("No answer was chosen, so nothing was changed.",), kept=form)
    _refuse_half_merges(gate, form, decisions)
    sat = deciding.commit(gate, OWNER, decisions)
    with gate.batch() as batch:
        titles = {id: page.entry.title for id in [*sat.changed, *sat.not_merged] if (page := batch.readable(id))}
    problems = [
        *(f"“{titles.get(id, id)}” changed after it was shown, so that answer was not used." for id in sat.changed),
        *(f"“{titles.get(id, id)}”: {why}" for id, why in sat.not_merged.items()),
    ]
    return Outcome(
        said=f"Settled {plural(len(sat.settled), 'entry', 'entries')}." if sat.settled else "",
        problems=tuple(problems),
        kept={name: value for name, value in form.items() if problems and name.startswith("note:")},
        can_undo=any(decision.id in sat.settled and decision.answer != "merge" for decision in decisions),
    )


def _refuse_half_merges(gate: Gate, form: Form, decisions: list[Decision]) -> None:
    """A branch is merged whole, so it would take along an entry that was split off for later."""
    with gate.batch() as batch:
        reviews = {
            entry.id: (entry.title, (entry.project, entry.review.branch)) for entry in batch.busy() if entry.review
        }
    merged = {reviews[each.id][1] for each in decisions if each.answer == "merge" and each.id in reviews}
    for id, (title, branch) in reviews.items():
        if branch in merged and form.get(f"answer:{id}") == _LATER:
            raise Refused(f"“{title}” is on a branch that you chose to merge. Drop it, or leave the whole branch")


def _decisions(form: Form) -> list[Decision]:
    decisions = []
    for field, shown in form.items():
        kind, _, id = field.partition(":")
        version, _, group = shown.partition(" ")
        own = form.get(f"answer:{id}")
        if kind != "shown" or (answer := own or form.get(f"answer:{group}", _LATER)) == _LATER:
            continue
        if answer not in get_args(Answer):
            raise BadInput(f"{answer[:40]!r} is not an answer")
        shared = form.get(f"note:{group}", "") if own in (None, form.get(f"answer:{group}")) else ""
        note = form.get(f"note:{id}", "").strip() or shared.strip() or None
        decisions.append(Decision(id, cast(Answer, answer), number(version, "a version"), note))
    return decisions
