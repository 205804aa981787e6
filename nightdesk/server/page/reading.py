"""The pages that have no form: the board, an entry, the list of reports, and one report."""

from typing import Any

from nightdesk.api import entries, reports, views
from nightdesk.api.board import read_board
from nightdesk.server.page.diff import read_diff
from nightdesk.server.page.forms import PageNotFound, PageRequest

MAX_CARDS = 200  # in each column of the board


def view_board(request: PageRequest) -> dict[str, Any]:
    return {"board": read_board(request.home), "max_cards": MAX_CARDS}


def view_entry(request: PageRequest) -> dict[str, Any]:
    entry_file = entries.find(request.home, request.subject)
    if not entry_file:
        raise PageNotFound("There is no such entry.")
    return {"entry": views.in_full(entry_file), "diff": read_diff(request.home, entry_file)}


def view_reports(request: PageRequest) -> dict[str, Any]:
    newest_first = sorted(reports.saved_reports(request.home), reverse=True)
    return {"nights": newest_first, "note": reports.latest_note(request.home)}


def view_report(request: PageRequest) -> bytes:
    path = reports.saved_reports(request.home).get(request.subject)
    if not path:
        raise PageNotFound("There is no report of that night.")
    return path.read_bytes()
