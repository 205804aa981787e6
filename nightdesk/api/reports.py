"""A night's report, for the page."""

import re

from fleet.home import Home
from nightdesk.api.nights import Calendar
from nightdesk.delivery import compose

_NIGHT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def read_report(home: Home, night: str) -> bytes | None:
    """Return a night's report as HTML, or None if it never ran or has not yet ended.

    A night that was killed saved none, so its report is made from the trace.
    """
    if not _NIGHT.fullmatch(night):
        return None
    path = home.reports / f"{night}.html"
    if path.is_file() and not path.is_symlink():  # The desk makes no link, so a link is no report.
        return path.read_bytes()
    window = Calendar(home).window_of(night)
    return compose.render_html_report(home, window).encode() if window else None
