"""The pages that start something in the background: a chore, a task from a finding, and a try."""

from typing import Any

from fleet.home import Home
from gate.model.roles import OWNER
from nightdesk.api import background, chores, entries, findings
from nightdesk.api.background import Order
from nightdesk.runtime import config
from nightdesk.runtime.lock import night_is_running
from nightdesk.server.page import lists
from nightdesk.server.page.forms import FormFields, FormResult, PageRequest

PROJECTS_PER_PAGE = 10
FINDINGS_PER_PAGE = 30
TRIES_SHOWN = 20


def view_chores(request: PageRequest) -> dict[str, Any]:
    settings = lists.readable_settings(request.home)
    by_project = chores.names_by_project(settings) if settings else {}
    names = [project for project, own in by_project.items() if own and lists.matches(request, project, " ".join(own))]
    page = lists.page_of(request, sorted(names), PROJECTS_PER_PAGE)
    states = chores.list_states(request.home, page.rows) if names else []
    return {
        "page": page,
        "states": states,
        "has_chores": bool(settings and settings.chores),
        "night_is_running": night_is_running(request.home),
        "is_busy": any(state.is_running for state in states),
    }


def run_chore(home: Home, form: FormFields) -> FormResult:
    order = _read_order(home, "chore", form)
    return _start(home, order, f"the chore {order.name} in {order.project}")


def view_findings(request: PageRequest) -> dict[str, Any]:
    settings = lists.readable_settings(request.home)
    projects = {project.name for project in settings.projects} if settings else set()
    matching = []
    for row in findings.list_reported(request.home, projects):
        messages = " ".join(sighting.message for sighting in row.sightings)
        if lists.matches(request, row.project, f"{row.name} {messages}"):
            matching.append(row)
    page = lists.page_of(request, matching, FINDINGS_PER_PAGE)
    runs = background.read_runs(request.home, "finding")
    rows = [(row, runs.get(Order("finding", row.project, row.name))) for row in page.rows]
    return {"page": page, "rows": rows, "is_busy": any(run and not run.result for _, run in rows)}


def add_finding(home: Home, form: FormFields) -> FormResult:
    order = _read_order(home, "finding", form)
    return _start(home, order, f"a new look at that finding in {order.project}, to make it a task")


def view_tries(request: PageRequest) -> dict[str, Any]:
    runs = list(background.read_runs(request.home, "try").values())[:TRIES_SHOWN]
    return {
        "runs": runs,
        "titles": entries.read_titles(request.home, [run.order.name for run in runs]),
        "is_busy": any(not run.result for run in runs),
    }


def try_entry(home: Home, form: FormFields) -> FormResult:
    entry = entries.get(home, form.get("name", "")).entry
    return _start(home, Order("try", entry.project, entry.id), f"a try of “{entry.title}”")


def _read_order(home: Home, kind: background.OrderKind, form: FormFields) -> Order:
    project = config.load(home).project(form.get("project", ""))
    return Order(kind, project.name, form.get("name", ""))


def _start(home: Home, order: Order, what: str) -> FormResult:
    if background.start(home, OWNER, order):
        return FormResult(f"Started {what}.")
    return FormResult(f"You had already started {what}, so it runs only once.")
