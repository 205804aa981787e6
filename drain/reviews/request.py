"""A merge request's title and body, which the desk writes from what it recorded."""

from pathlib import Path

import jinja2

from drain import inert
from drain.base import Base
from fleet.files import printable
from gate.page import Page

# GitHub takes 65,536 characters of body, and each forge 255 of title.
_BODY_CHARACTERS = 40_000
_MOST_ENTRIES = 40
_TITLE_CHARACTERS = 120


def title(pages: list[Page]) -> str:
    """The prefix keeps a title such as `WIP: ...` from making the request a draft."""
    others = f" and {len(pages) - 1} more" if len(pages) > 1 else ""
    return f"nightdesk: {inert.line(printable(pages[0].entry.title), _TITLE_CHARACTERS)}{others}"


def body(base: Base, pages: list[Page]) -> str:
    review, shown = pages[0].entry.review, pages[:_MOST_ENTRIES]
    assert review
    room = _BODY_CHARACTERS // (3 * len(shown) + 1)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent.with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda text: _quoted(text, room)
    return environment.get_template("request.md.j2").render(
        pages=shown,
        others=len(pages) - len(shown),
        files=list(base.mirror.changes(review.base, review.tip)),
        review=review,
    )


def _quoted(text: str, room: int) -> str:
    """An indented code block, which unlike a fenced one has no end that the text could spell."""
    block = "\n".join(f"    {inert.text(printable(line))}" for line in text.strip().splitlines())
    return block if len(block) <= room else f"{block[:room]}\n    [cut short]"
