"""Searching, filtering and paging the lists under the tab Add. lists.html.j2 shows the controls."""

import math
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from nightdesk.api import search
from nightdesk.runtime import config
from nightdesk.server.page.forms import PageRequest, page_number

RowT = TypeVar("RowT")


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
    last = max(1, math.ceil(len(rows) / size))
    number = min(page_number(request), last)
    shown = rows[(number - 1) * size : number * size]
    return ListPage(shown, number, last, len(rows), request.query.get("q", ""), request.query.get("project", ""))


def readable_settings(home: Home) -> Settings | None:
    """Return the config, or None if it is broken. Every page says that by itself."""
    try:
        return config.load(home)
    except DeskError:
        return None
