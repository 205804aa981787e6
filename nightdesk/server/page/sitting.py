"""The front page: a sitting as one form.

A group's fields are `answer:NAME` and `note:NAME`, and an entry that is split off has the same under its id.
`shown:ID` holds the version and the group that the entry was shown in, so no answer reaches what was not seen.
"""

from typing import Any, NamedTuple, cast, get_args
from urllib.parse import quote

from brief.text import plural
from fleet.errors import BadInput
from fleet.home import Home
from gate.model.events import Answer
from gate.model.roles import OWNER
from nightdesk.api import deciding, entries, reports, rules
from nightdesk.api.deciding import Decision, SittingResult
from nightdesk.api.sitting import Group, Item, read_agenda
from nightdesk.server.page.forms import FormFields, FormResult, PageRequest, parse_number

MAX_SHOWN = 200  # entries of each group

_LATER = "later"  # The choice that gives no answer.


class ShownGroup(NamedTuple):
    """A group, with those of its entries that fit on the page.

    `name` is the group's in the form's fields. `answers` were chosen in a form that was refused, and still apply.
    """

    name: str
    group: Group
    entries: list[Item]
    answers: FormFields


def view(request: PageRequest) -> dict[str, Any]:
    agenda = read_agenda(request.home)
    return {
        "questions": [_shown_group(group, request.result.kept) for group in agenda.groups],
        "waiting": sum(len(group.entries) for group in agenda.groups),
        "offers": agenda.offers,
        "branch_sizes": agenda.branch_sizes,
        "note": reports.latest_note(request.home),
    }


def handle_form(home: Home, form: FormFields) -> FormResult:
    """Handle whichever of the page's forms was sent: an undo, the answer to an offered rule, or the sitting."""
    if "undo" in form:
        restored = deciding.undo(home, OWNER)
        return FormResult(f"Took back {plural(len(restored), 'answer')}.")
    if "accept" in form:
        rules.accept(home, OWNER, form["accept"])
        return FormResult("The rule is accepted, and acts from the next night on.")
    if "decline" in form:
        rules.decline(home, OWNER, form["decline"])
        return FormResult("The rule is declined.")
    return _commit_answers(home, form)


def _shown_group(group: Group, kept: FormFields) -> ShownGroup:
    """Return a group for the page. The answers in `kept` are chosen again only if none of its entries has changed."""
    name = f"{quote(group.cls)}/{group.reason}"
    if group.flagged:
        name += "/flagged"
    if group.kept_work:
        name += "/kept"
    if group.needs_approval:
        name += "/push"
    items = group.entries[:MAX_SHOWN]
    is_unchanged = all(kept.get(f"shown:{item.id}") == f"{item.version} {name}" for item in items)
    return ShownGroup(name, group, items, answers=kept if is_unchanged else {})


def _commit_answers(home: Home, form: FormFields) -> FormResult:
    shown_ids = [field.removeprefix("shown:") for field in form if field.startswith("shown:")]
    decisions = []
    for id in shown_ids:
        decision = _read_decision(form, id)
        if decision:
            decisions.append(decision)
    if not decisions:
        return FormResult(problems=("No answer was chosen, so nothing was changed.",), kept=form)

    result = deciding.commit_sitting(home, OWNER, decisions, shown_ids)
    problems = _describe_problems(home, result)
    notes = {field: text for field, text in form.items() if field.startswith("note:")}
    return FormResult(
        message=f"Settled {plural(len(result.settled), 'entry', 'entries')}." if result.settled else "",
        problems=tuple(problems),
        kept=notes if problems else {},
        can_undo=result.can_undo,
    )


def _read_decision(form: FormFields, id: str) -> Decision | None:
    """Return the answer to one entry, which is its own or else its group's, or None if it is left for later."""
    version, _, group_name = form[f"shown:{id}"].partition(" ")
    own_answer = form.get(f"answer:{id}")
    group_answer = form.get(f"answer:{group_name}", _LATER)
    answer = own_answer or group_answer
    if answer == _LATER:
        return None
    if answer not in get_args(Answer):
        raise BadInput(f"{answer[:40]!r} is not an answer")
    note = form.get(f"note:{id}", "").strip()
    if not note and answer == group_answer:  # The group's note was written for the group's answer.
        note = form.get(f"note:{group_name}", "").strip()
    return Decision(id, cast(Answer, answer), version=parse_number(version, "a version"), note=note or None)


def _describe_problems(home: Home, result: SittingResult) -> list[str]:
    """Return a sentence for each answer that was not used, which names the entry by its title."""
    found = entries.find_readable(home, [*result.changed, *result.not_merged])
    titles = {id: entry["title"] for id, entry in found.items()}
    problems = []
    for id in result.changed:
        problems.append(f"“{titles.get(id, id)}” changed after it was shown, so that answer was not used.")
    for id, reason in result.not_merged.items():
        problems.append(f"“{titles.get(id, id)}”: {reason}")
    return problems + result.remarks
