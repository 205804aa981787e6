"""The page of proposals, where the owner adds one, makes one a task, or drops one."""

from typing import Any

from fleet.home import Home
from gate.model.roles import OWNER
from nightdesk.api import editing, entries
from nightdesk.api.worker import Draft, WorkerApi
from nightdesk.server.page import answering
from nightdesk.server.page.forms import FormFields, FormResult, PageRequest, parse_number


def view(request: PageRequest) -> dict[str, Any]:
    return {"proposals": entries.list_proposals(request.home)}


def handle_form(home: Home, form: FormFields) -> FormResult:
    """Handle the form for a new proposal, or that of a listed one, which has its `id`."""
    if "id" not in form:
        return _add(home, form)
    version = parse_number(form.get("version", ""), "a version")
    if "drop" in form:
        return answering.drop(home, form["id"], version)
    return _rank(home, form, version)


def _add(home: Home, form: FormFields) -> FormResult:
    """Add a proposal. The first line of its text is the title, and the rest are its facts."""
    title, _, facts = form.get("text", "").strip().partition("\n")
    draft = Draft(project=form.get("project", ""), title=title, facts=facts.strip(), proposal=True)
    [entry] = WorkerApi(home, OWNER).add([draft])
    return FormResult(f"Jotted down “{entry['title']}”.")


def _rank(home: Home, form: FormFields, version: int) -> FormResult:
    terms: dict[str, Any] = {"priority": parse_number(form.get("priority", ""), "the priority")}
    verify = form.get("verify", "").strip()
    if verify:
        terms["verify"] = verify
    entry = editing.rank(home, OWNER, form["id"], editing.Revision(terms), version)
    return FormResult(f"“{entry['title']}” is now a task, at priority {entry['priority']}.")
