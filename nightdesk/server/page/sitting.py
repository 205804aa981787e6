"""The pages that ask: the front page with its sitting, the rest of a long group, and one entry's question."""

from collections.abc import Collection
from typing import Any, NamedTuple

from nightdesk.api import outcomes
from nightdesk.api.desk_state import read_desk_state
from nightdesk.api.evidence.rows import summarize
from nightdesk.api.notes import show_note
from nightdesk.api.sitting import Group, Item, read_agenda, read_question
from nightdesk.server.page import answer_form
from nightdesk.server.page.forms import PageRequest, parse_number

MAX_SHOWN = 100  # entries of a group on one page

_ROWS_IN_SIGHT = 5  # of each group; the others are folded


class ShownGroup(NamedTuple):
    """A group, with those of its entries that fit on the page, which come after `skipped` others.

    `name` and `stamp` are for the form's fields, and `about` lists the entries' versions. `rest` is the path of the
    page with the next entries, if there are any.
    """

    group: Group
    entries: list[Item]
    skipped: int
    name: str
    stamp: str
    about: str
    rest: str | None


def view(request: PageRequest) -> dict[str, Any]:
    agenda = read_agenda(request.home)
    desk = read_desk_state(request.home)
    questions = [_shown_group(group, 0) for group in agenda.groups]
    return _form_variables(request, questions) | {
        "waiting": sum(len(group.entries) for group in agenda.groups),
        "offers": agenda.offers,
        "branch_sizes": agenda.branch_sizes,
        "undoable": outcomes.read_undoable(request.home),
        "desk": desk,
        "note": show_note(request.home, desk.window) if desk.window else None,
    }


def view_rest(request: PageRequest) -> dict[str, Any]:
    """Show the later entries of one group. The subject is how many to skip, a slash, and the group's name."""
    count, _, name = request.subject.partition("/")
    skipped = max(parse_number(count, "the place in a group"), 0)
    agenda = read_agenda(request.home)
    groups = [group for group in agenda.groups if answer_form.group_name(group) == name and group.entries[skipped:]]
    questions = [_shown_group(group, skipped) for group in groups]
    return _form_variables(request, questions) | {"branch_sizes": agenda.branch_sizes, "tab": "sitting"}


def view_question(request: PageRequest) -> dict[str, Any]:
    """Return what entry_answer.html.j2 needs on the page of an entry."""
    asked = read_question(request.home, request.subject)
    return {"asked": asked, "stray": _stray_notes(request, [request.subject] if asked else [])}


def _form_variables(request: PageRequest, questions: list[ShownGroup]) -> dict[str, Any]:
    names = [question.name for question in questions]
    ids = [item.id for question in questions for item in question.entries]
    in_sight = [item.id for question in questions for item in question.entries[:_ROWS_IN_SIGHT]]
    return {
        "questions": questions,
        "rows_in_sight": _ROWS_IN_SIGHT,
        "summaries": summarize(request.home, dict.fromkeys(in_sight + ids)),
        "stray": _stray_notes(request, {*names, *ids}),
    }


def _stray_notes(request: PageRequest, shown_names: Collection[str]) -> dict[str, str]:
    """Return the notes that the last form did not use, and that have no field on this page."""
    notes = {field: text for field, text in request.result.kept.items() if field.startswith("note:")}
    return {field: text for field, text in notes.items() if field.removeprefix("note:") not in shown_names}


def _shown_group(group: Group, skipped: int) -> ShownGroup:
    name = answer_form.group_name(group)
    end = skipped + MAX_SHOWN
    items = group.entries[skipped:end]
    return ShownGroup(
        group=group,
        entries=items,
        skipped=skipped,
        name=f"{name}/{skipped}" if skipped else name,
        stamp=answer_form.stamp(items),
        about=answer_form.describe_shown(items),
        rest=f"groups/{end}/{name}" if group.entries[end:] else None,
    )
