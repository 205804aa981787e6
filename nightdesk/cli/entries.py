"""Entries as people see them, and the answer of a verb that wrote one."""

from typing import Any

import msgspec

from fleet import clock
from gate.model.entry import Entry, spell_state
from gate.model.entry_file import EntryFile
from nightdesk.api import views
from nightdesk.api.views import EntrySummary
from nightdesk.cli.common import out, out_json, table

View = dict[str, Any]


def rows(entries: list[Entry]) -> str:
    return lines([views.summary(entry) for entry in entries])


def in_full(page: EntryFile) -> str:
    return spelled_out(views.whole(page))


def answer(page: EntryFile, as_json: bool) -> None:
    if as_json:
        out_json(views.whole(page))
    else:
        out(rows([page.entry]))


def lines(found: list[EntrySummary]) -> str:
    return table([(entry.id, _standing(entry), entry.project, _title(entry)) for entry in found])


def spelled_out(view: View) -> str:
    is_script = "\n" in (view["verify"] or "").strip()  # On one line, it would read as another command.
    fields = {
        "project": view["project"],
        "class": view["class"],
        "state": _standing(msgspec.convert(view, EntrySummary)) + (f": {view['why']}" if view["why"] else ""),
        "branch": view["url"] or view["branch"],
        "verify": None if is_script else view["verify"],
        "after": ", ".join(view["after"]),
        "locks": ", ".join(view["locks"]),
        "protect": ", ".join(view["protect"] or ()),
        "priority": str(view["priority"]),
        "estimate": view["estimate"],
        "version": str(view["version"]),
    }
    attempts, notes = msgspec.to_builtins((view["attempts"], view["notes"]))
    parts = {
        "Verify": view["verify"] if is_script else None,
        "Facts": view["facts"],
        "Proposal (stale: the facts have changed since)" if view["proposal_stale"] else "Proposal": view["proposal"],
        "Result": view["result"],
        "Attempts": "\n".join(f"- {a['night']} {a['worker']}: {a['outcome']}. {a['detail']}" for a in attempts),
        "Notes": "\n".join(f"- {note['at'][:16].replace('T', ' ')} {note['by']}: {note['text']}" for note in notes),
    }
    head = table([[name, value] for name, value in fields.items() if value])
    prose = (f"{name}\n  " + text.replace("\n", "\n  ") for name, text in parts.items() if text)
    return "\n\n".join([f"{view['id']}: {' '.join(view['title'].split())}", head, *prose])


def tell(view: View, as_json: bool) -> None:
    if as_json:
        out_json(view)
    else:
        out(lines([msgspec.convert(view, EntrySummary)]))


def _standing(entry: EntrySummary) -> str:
    if entry.snoozed and clock.now() < entry.snoozed:
        return f"snoozed until {entry.snoozed:%Y-%m-%d}"
    if entry.needs:
        return "needs you"
    if entry.kind == "proposal" and entry.state not in ("done", "dropped"):
        return "proposal"
    if entry.assignee and entry.state == "pending":
        return f"for {entry.assignee}"
    return f"held by {entry.holder}" if entry.holder else spell_state(entry.state)


def _title(entry: EntrySummary) -> str:
    if entry.needs:
        return f"{entry.title} ({entry.reason})"
    return f"{entry.title} ({entry.url or entry.branch})" if entry.branch and entry.state == "review" else entry.title
