"""The page of past nights, each with its note, and one night's report."""

import math
from typing import Any, NamedTuple

from nightdesk.api import reports
from nightdesk.api.nights import Calendar, NightState
from nightdesk.api.notes import ShownNote, show_note
from nightdesk.server.page.forms import PageNotFound, PageRequest, page_number

PAGE_SIZE = 10


class ShownNight(NamedTuple):
    name: str
    state: NightState
    note: ShownNote | None


def view(request: PageRequest) -> dict[str, Any]:
    calendar = Calendar(request.home)
    pages = max(1, math.ceil(len(calendar.nights) / PAGE_SIZE))
    number = min(page_number(request), pages)
    nights = []
    for name in calendar.nights[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]:
        window = calendar.window_of(name)
        note = show_note(request.home, window) if window else None
        nights.append(ShownNight(name, calendar.state_of(name), note))
    return {"nights": nights, "number": number, "pages": pages}


def view_report(request: PageRequest) -> bytes:
    report = reports.read_report(request.home, request.subject)
    if report is None:
        raise PageNotFound("There is no report of that night.")
    return report
