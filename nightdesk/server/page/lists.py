"""Searching, filtering and paging the lists under the tab Add. lists.html.j2 shows the controls."""

from collections.abc import Sequence
from typing import Generic, NamedTuple

from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from nightdesk.api import search
from nightdesk.api.paging import RowT, take_page
from nightdesk.runtime import config
from nightdesk.server.page.forms import PageRequest, page_number


class ListPage(NamedTuple, Generic[RowT]):
    """One page of the `total` rows that match the search `q` and the `project`."""

    rows: Sequence[RowT]
    number: int
    last: int
    total: int
    q: str
    project: str

    @property
    def is_filtered(self) -> bool:
        return bool(self.q or self.project)


def matches(request: PageRequest, project: str, text: str) -> bool:
    """Whether a row is of the project that the request names, and has every word of its search."""
    if request.query.get("project", "") not in ("", project):
        return False
    return search.has_all(search.words_of(request.query.get("q", "")), (project, text))


def page_of(request: PageRequest, rows: Sequence[RowT], size: int) -> ListPage[RowT]:
    """Return the page that the request names, or the nearest that there is."""
    shown, number, last = take_page(rows, page_number(request), size)
    return ListPage(shown, number, last, len(rows), request.query.get("q", ""), request.query.get("project", ""))


def readable_settings(home: Home) -> Settings | None:
    """Return the config, or None if it is broken. Every page says that by itself."""
    try:
        return config.load(home)
    except DeskError:
        return None
