"""An entry with all its evidence, and the page for the whole of one changed file."""

from typing import Any

from gate.model.entry_file import EntryFile
from nightdesk.api import entries, trying, views
from nightdesk.api.evidence.gather import read_evidence
from nightdesk.server.page import sitting
from nightdesk.server.page.forms import PageNotFound, PageRequest


def view(request: PageRequest) -> dict[str, Any]:
    question = sitting.view_question(request)  # First, so that its version is never newer than the evidence.
    entry_file = _find(request, request.subject)
    entry = views.in_full(entry_file)
    evidence = read_evidence(request.home, entry_file)
    return question | {
        "entry": entry,
        "evidence": evidence,
        "contract": views.describe_contract(entry),
        "can_try": trying.can_try(request.home, entry_file.entry),
    }


def view_file(request: PageRequest) -> dict[str, Any]:
    """Show one page of a file's lines. The subject is ENTRY/CHANGE/FILE/PAGE."""
    match request.subject.split("/"):
        case [id, name, key, number] if number.isascii() and number.isdigit() and len(number) < 10:
            entry_file = _find(request, id)
        case _:
            raise PageNotFound("There is no such page.")
    evidence = read_evidence(request.home, entry_file)
    change = evidence.changes.get(name)
    page = change.page(key, int(number)) if change else None
    if not page:
        raise PageNotFound(f"These lines are not in a change of {id} now. Open the entry again.")
    return {"entry": views.in_full(entry_file), "evidence": evidence, "change": change, "page": page}


def _find(request: PageRequest, id: str) -> EntryFile:
    entry_file = entries.find(request.home, id)
    if not entry_file:
        raise PageNotFound("There is no such entry.")
    return entry_file
