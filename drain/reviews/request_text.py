"""A merge request's title and body, which the desk writes from what it recorded."""

from functools import partial
from pathlib import Path

import jinja2

from drain.reviews.forge_escape import escape_line, escape_text
from drain.workspace.base import Base
from fleet.files import printable
from gate.model.entry_file import EntryFile

# GitHub takes 65,536 characters of body, and each forge 255 of title.
_BODY_CHARACTERS = 40_000
_TITLE_CHARACTERS = 120
_MOST_ENTRIES = 40
_QUOTES_PER_ENTRY = 3


def title(entry_files: list[EntryFile]) -> str:
    """Return the request's title. Its prefix keeps a title such as `WIP: ...` from making the request a draft."""
    first = escape_line(printable(entry_files[0].entry.title), _TITLE_CHARACTERS)
    others = f" and {len(entry_files) - 1} more" if len(entry_files) > 1 else ""
    return f"nightdesk: {first}{others}"


def body(base: Base, entry_files: list[EntryFile]) -> str:
    """Return the request's Markdown: what was found, what changed, and the evidence."""
    review = entry_files[0].entry.review
    assert review
    shown = entry_files[:_MOST_ENTRIES]
    longest_quote = _BODY_CHARACTERS // (_QUOTES_PER_ENTRY * len(shown) + 1)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = partial(_quote, longest=longest_quote)
    return environment.get_template("request.md.j2").render(
        entry_files=shown,
        others=len(entry_files) - len(shown),
        files=list(base.mirror.changes(review.base, review.tip)),
        review=review,
    )


def _quote(text: str, longest: int) -> str:
    """Return the text as an indented code block, which unlike a fenced one has no end that the text could spell."""
    block = "\n".join(f"    {escape_text(printable(line))}" for line in text.strip().splitlines())
    if len(block) <= longest:
        return block
    return f"{block[:longest]}\n    [cut short]"
