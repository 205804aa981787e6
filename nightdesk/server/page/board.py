"""The board's page: a search, filters, and the entries that they give, a few at a time."""

from functools import partial
from typing import Any
from urllib.parse import urlencode

from nightdesk.api.board import TITLES, BoardFilter, read_board_page
from nightdesk.server.page.forms import PageNotFound, PageRequest, page_number

PAGE_SIZE = 50


def view(request: PageRequest) -> dict[str, Any]:
    query = request.query
    column = query.get("column") or None
    if column is not None and column not in TITLES:
        raise PageNotFound("The board has no such column.")
    wanted = BoardFilter(
        text=query.get("q", "").strip(),
        project=query.get("project") or None,
        column=column,
        stuck=bool(query.get("stuck")),
    )
    return {
        "shown": read_board_page(request.home, wanted, page_number(request), PAGE_SIZE),
        "wanted": wanted,
        "is_filtered": wanted != BoardFilter(),
        "titles": TITLES,
        "address": partial(address, wanted),
    }


def address(wanted: BoardFilter, page: int = 1, **changes: Any) -> str:
    """Return the path and query of a page of the board, with these changes to the filter."""
    wanted = wanted._replace(**changes)
    fields = {
        "q": wanted.text,
        "project": wanted.project,
        "column": wanted.column,
        "stuck": int(wanted.stuck),
        "page": page if page > 1 else None,
    }
    query = urlencode({name: value for name, value in fields.items() if value})
    return f"/board?{query}" if query else "/board"
