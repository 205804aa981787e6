"""The page where the owner gives a task or jots down a proposal, and makes a task of a proposal or drops it."""

from typing import Any

from fleet.home import Home
from gate.model.entry import DEFAULT_PRIORITY
from gate.model.roles import OWNER
from nightdesk.api import editing, entries, giving
from nightdesk.api.outcomes import EntryName, Outcome
from nightdesk.api.views import JsonObject
from nightdesk.api.worker import Draft, WorkerApi
from nightdesk.server.page import answering, contracts, lists
from nightdesk.server.page.forms import FormFields, FormResult, PageRequest, parse_number

PAGE_SIZE = 20


def view(request: PageRequest) -> dict[str, Any]:
    proposals = entries.list_unready(request.home)
    matching = [entry for entry in proposals if lists.matches(request, entry.project, f"{entry.id} {entry.title}")]
    page = lists.page_of(request, matching, PAGE_SIZE)
    kept = request.result.kept
    refused = [entry for entry in proposals if entry.id == kept.get("id") and entry not in page.rows]
    settings = lists.readable_settings(request.home)
    return {
        "proposals": [*refused, *page.rows],
        "page": page,
        "needs_filter": len(proposals) > PAGE_SIZE or page.is_filtered,
        "without_check": settings.names_without_check if settings else (),
        "has_no_worker": settings is not None and not settings.workers,
        "plain_command": contracts.suggest_command(kept),
    }


def handle_form(home: Home, form: FormFields) -> FormResult:
    """Handle the form for something new, or that of a listed proposal, which has its `id`."""
    if "id" not in form:
        return _give_task(home, form) if "task" in form else _jot_down(home, form)
    version = parse_number(form.get("version", ""), "a version")
    if "drop" in form:
        return answering.drop(home, form["id"], version)
    return _make_task(home, form, version)


def _give_task(home: Home, form: FormFields) -> FormResult:
    [entry] = WorkerApi(home, OWNER).add([_read_draft(form, contracts.read_terms(form, "new-test"))])
    news = "That task was already in the queue" if entry.get("repeated") else "The task is in the queue"
    return _result(entry, f"{news}. {giving.describe_next_step(home, entry['id'])}")


def _jot_down(home: Home, form: FormFields) -> FormResult:
    """Add a proposal. It keeps a contract that was chosen, but not the form's default, a new test."""
    terms = contracts.read_terms(form, "keep")
    if terms.get("new_test") and not terms["verify"]:
        terms = {}
    [entry] = WorkerApi(home, OWNER).add([_read_draft(form, terms | {"proposal": True})])
    news = "That was already jotted down" if entry.get("repeated") else "Jotted down"
    return _result(entry, f"{news}. It waits here until you make it a task.")


def _read_draft(form: FormFields, terms: dict[str, Any]) -> Draft:
    """Return the form's draft. The first line of its text is the title, and the rest are its facts."""
    title, _, facts = form.get("text", "").strip().partition("\n")
    priority = parse_number(form.get("priority", str(DEFAULT_PRIORITY)), "the priority")
    return Draft(project=form.get("project", ""), title=title, facts=facts.strip(), priority=priority, **terms)


def _make_task(home: Home, form: FormFields, version: int) -> FormResult:
    priority = parse_number(form.get("priority", ""), "the priority")
    entry_file = entries.find(home, form["id"])
    default = "keep" if entry_file and entry_file.entry.contract else "new-test"
    terms = {"priority": priority} | contracts.read_terms(form, default)
    entry = editing.rank(home, OWNER, form["id"], editing.Revision(terms), version)
    next_step = giving.describe_next_step(home, entry["id"])
    return _result(entry, f"It is now a task, at priority {priority}. {next_step}")


def _result(entry: JsonObject, text: str) -> FormResult:
    name = EntryName(entry["id"], entry["project"], entry["title"])
    return FormResult(outcomes=(Outcome(text, (name,)),))
