"""The pages that have no form: the board, the list of reports, and one report."""

from typing import Any

from nightdesk.api import reports
from nightdesk.api.board import read_board
from nightdesk.server.page.forms import PageNotFound, PageRequest

MAX_CARDS = 200  # in each column of the board


def view_board(request: PageRequest) -> dict[str, Any]:
    return {"board": read_board(request.home), "max_cards": MAX_CARDS}


def view_reports(request: PageRequest) -> dict[str, Any]:
    newest_first = sorted(reports.saved_reports(request.home), reverse=True)
    return {"nights": newest_first, "note": reports.latest_note(request.home)}


def view_report(request: PageRequest) -> bytes:
    path = reports.saved_reports(request.home).get(request.subject)
    if not path:
        raise PageNotFound("There is no report of that night.")
    return path.read_bytes()
