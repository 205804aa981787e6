"""A merge request's title and body, which the desk writes from what it recorded."""

from pathlib import Path

import jinja2

from drain.reviews import forge_escape
from drain.workspace.base import Base
from fleet.files import printable
from gate.model.entry_file import EntryFile

# GitHub takes 65,536 characters of body, and each forge 255 of title.
_BODY_CHARACTERS = 40_000
_MOST_ENTRIES = 40
_TITLE_CHARACTERS = 120


def title(entry_files: list[EntryFile]) -> str:
    """The prefix keeps a title such as `WIP: ...` from making the request a draft."""
    others = f" and {len(entry_files) - 1} more" if len(entry_files) > 1 else ""
    return f"nightdesk: {forge_escape.line(printable(entry_files[0].entry.title), _TITLE_CHARACTERS)}{others}"


def body(base: Base, entry_files: list[EntryFile]) -> str:
    review, shown = entry_files[0].entry.review, entry_files[:_MOST_ENTRIES]
    assert review
    room = _BODY_CHARACTERS // (3 * len(shown) + 1)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda text: _quoted(text, room)
    return environment.get_template("request.md.j2").render(
        pages=shown,
        others=len(entry_files) - len(shown),
        files=list(base.mirror.changes(review.base, review.tip)),
        review=review,
    )


def _quoted(text: str, room: int) -> str:
    """An indented code block, which unlike a fenced one has no end that the text could spell."""
    block = "\n".join(f"    {forge_escape.text(printable(line))}" for line in text.strip().splitlines())
    return block if len(block) <= room else f"{block[:room]}\n    [cut short]"
