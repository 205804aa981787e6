"""The page of past nights, each with its note, and one night's report."""

from typing import Any, NamedTuple

from nightdesk.api import reports
from nightdesk.api.nights import Calendar, NightState
from nightdesk.api.notes import ShownNote, show_note
from nightdesk.api.paging import take_page
from nightdesk.server.page.forms import PageNotFound, PageRequest, page_number

PAGE_SIZE = 10


class ShownNight(NamedTuple):
    name: str
    state: NightState
    note: ShownNote | None


def view(request: PageRequest) -> dict[str, Any]:
    calendar = Calendar(request.home)
    page = take_page(calendar.nights, page_number(request), PAGE_SIZE)
    nights = []
    for name in page.rows:
        window = calendar.window_of(name)
        note = show_note(request.home, window) if window else None
        nights.append(ShownNight(name, calendar.state_of(name), note))
    return {"nights": nights, "number": page.number, "pages": page.last}


def view_report(request: PageRequest) -> bytes:
    report = reports.read_report(request.home, request.subject)
    if report is None:
        raise PageNotFound("There is no report of that night.")
    return report
