"""What the page's handlers take and return: a request for a page, a form's fields, and what came of a form."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from fleet.errors import BadInput
from fleet.home import Home
from nightdesk.api.outcomes import Outcome

FormFields = Mapping[str, str]


class SentForm(NamedTuple):
    """A posted form. Its `token` is that of the page which it was on, and no other page has the same."""

    token: str
    fields: FormFields


class FormResult(NamedTuple):
    """What the owner is told after sending a form. `kept` is what was typed and not used, to fill the form again.

    `outcomes` are sentences that link to their entries. `undo_batch` is what its Undo takes back, merges excepted.
    """

    message: str = ""
    problems: tuple[str, ...] = ()
    kept: FormFields = {}
    outcomes: tuple[Outcome, ...] = ()
    undo_batch: int | None = None
    has_merges: bool = False


class PageRequest(NamedTuple):
    """A request to show a page. `subject` is the night or the id in its path, and `result` that of the last form."""

    home: Home
    subject: str
    result: FormResult
    query: FormFields


class PageNotFound(BadInput):
    """The path names no entry or report."""


def page_number(request: PageRequest) -> int:
    """Return which page of a long list is asked for, counted from 1."""
    text = request.query.get("page") or "1"
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise PageNotFound("There is no such page.")
    return max(1, int(text))


def parse_number(text: str, field_name: str) -> int:
    """Return a field's text as an integer. Raises BadInput, with the field's name, if it is none."""
    try:
        return int(text)
    except ValueError:
        raise BadInput(f"{field_name} must be a whole number, not {text[:40]!r}") from None
