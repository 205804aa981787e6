"""Entries as people see them, and the answer of a verb that wrote one."""

from gate.entry import Entry, spell_state
from gate.page import Page
from nightdesk import views
from nightdesk.cli.common import out, out_json, table


def standing(entry: Entry) -> str:
    if entry.needs:
        return "needs you"
    if entry.kind == "proposal" and entry.is_open:
        return "proposal"
    if entry.assignment and entry.state == "pending":
        return f"for {entry.assignment.to}"
    return f"held by {entry.holder}" if entry.lease else spell_state(entry.state)


def rows(entries: list[Entry]) -> str:
    return table([[entry.id, standing(entry), entry.project, entry.title + _aside(entry)] for entry in entries])


def in_full(page: Page) -> str:
    entry, body = page.entry, page.body
    fields = {
        "project": entry.project,
        "class": entry.cls,
        "state": standing(entry) + (f": {entry.why}" if entry.why else ""),
        "branch": entry.review and (entry.review.url or entry.review.branch),
        "verify": entry.verify,
        "after": ", ".join(entry.after),
        "locks": ", ".join(entry.locks),
        "protect": ", ".join(entry.protect or ()),
        "priority": str(entry.priority),
        "estimate": entry.estimate,
        "version": str(entry.version),
    }
    parts = {
        "Facts": body.facts,
        "Proposal (stale: the facts have changed since)" if page.proposal_is_stale else "Proposal": body.read(
            "Proposal"
        ),
        "Result": body.read("Result"),
        "Attempts": "\n".join(f"- {a.night} {a.worker}: {a.outcome}. {a.detail}" for a in body.attempts),
        "Notes": "\n".join(f"- {note.at[:16].replace('T', ' ')} {note.by}: {note.text}" for note in body.notes),
    }
    head = table([[name, value] for name, value in fields.items() if value])
    prose = (f"{name}\n  " + text.replace("\n", "\n  ") for name, text in parts.items() if text)
    return "\n\n".join([f"{entry.id}: {' '.join(entry.title.split())}", head, *prose])


def answer(page: Page, as_json: bool) -> None:
    if as_json:
        out_json(views.whole(page))
    else:
        out(rows([page.entry]))


def _aside(entry: Entry) -> str:
    if entry.needs:
        return f" ({entry.reason})"
    return f" ({entry.review.url or entry.review.branch})" if entry.review and entry.state == "review" else ""
