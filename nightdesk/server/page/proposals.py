"""Jotting a proposal, and ranking or dropping one."""

from typing import Any

from gate.model.roles import OWNER
from gate.storage.batch import Gate
from gate.verbs import adding, deciding, editing
from nightdesk.runtime import config
from nightdesk.server.page.visit import Form, Outcome, Visit, number


def view(visit: Visit) -> dict[str, Any]:
    with visit.gate.batch() as batch:
        found = [entry for entry in batch.listing().entries.values() if entry.kind == "proposal"]
        return {"proposals": sorted(found, key=lambda entry: (entry.created or batch.now, entry.id))}


def act(gate: Gate, form: Form) -> Outcome:
    if "id" not in form:
        return _jot(gate, form)
    id, version = form["id"], number(form.get("version", ""), "a version")
    if "drop" in form:
        with gate.batch(OWNER, "decide") as batch:
            [page] = deciding.decide(batch, [deciding.Decision(id, "drop", version)])
        return Outcome(f"Dropped “{page.entry.title}”.", can_undo=True)
    terms: dict[str, Any] = {"priority": number(form.get("priority", ""), "the priority")}
    if verify := form.get("verify", "").strip():
        terms["verify"] = verify
    with gate.batch(OWNER, "rank") as batch:
        page = editing.rank(batch, id, editing.Revision(terms), [], version)
    return Outcome(f"“{page.entry.title}” is now a task, at priority {page.entry.priority}.")


def _jot(gate: Gate, form: Form) -> Outcome:
    """The first line is the title, and the rest are its facts."""
    title, _, facts = form.get("text", "").strip().partition("\n")
    draft = adding.Draft(project=form.get("project", ""), title=title, facts=facts.strip(), proposal=True)
    projects = [project.name for project in config.load(gate.home).projects]
    with gate.batch(OWNER, "add") as batch:
        [page] = adding.add(batch, [draft], projects)
    return Outcome(f"Jotted down “{page.entry.title}”.")
