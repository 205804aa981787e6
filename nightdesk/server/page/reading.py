"""The pages that have no form: the board, an entry, the note and the reports."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from brief import compile as brief
from fleet.home import Home
from gate.storage import trace
from nightdesk.api import board as boards
from nightdesk.api import views
from nightdesk.server.page import diff
from nightdesk.server.page.visit import Missing, Visit

MAX_CARDS = 200

_NIGHT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Note(NamedTuple):
    night: str
    text: str


def note(home: Home) -> Note | None:
    window = trace.window(home.traces)
    return Note(window.night, brief.note(window, home.templates)) if window else None


def board(visit: Visit) -> dict[str, Any]:
    with visit.gate.batch() as batch:
        return {"board": boards.board(batch), "max_cards": MAX_CARDS}


def entry(visit: Visit) -> dict[str, Any]:
    with visit.gate.batch() as batch:
        page = batch.find(visit.subject)
    if not page:
        raise Missing("There is no such entry.")
    review = page.entry.review
    return {"entry": views.whole(page), "diff": review and diff.of(visit.gate.home, page.entry.project, review)}


def reports(visit: Visit) -> dict[str, Any]:
    return {"nights": sorted(_saved(visit.gate.home), reverse=True), "note": note(visit.gate.home)}


def report(visit: Visit) -> bytes:
    if path := _saved(visit.gate.home).get(visit.subject):
        return path.read_bytes()
    raise Missing("There is no report of that night.")


def _saved(home: Home) -> dict[str, Path]:
    paths = home.reports.glob("*.html")
    return {path.stem: path for path in paths if _NIGHT.fullmatch(path.stem) and not path.is_symlink()}
