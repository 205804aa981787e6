"""Fitting text to the terminal. Widths are in terminal cells, of which a Chinese character takes two.

Users' text comes out as text: its control characters are escaped, and nothing in it is markup.
"""

import shutil
from functools import cache
from typing import TYPE_CHECKING

import click
from rich.cells import cell_len, set_cell_size

from fleet.files import printable

if TYPE_CHECKING:
    from rich.console import Console

_MIN_WIDTH = 40
_MAX_WIDTH = 120
_MIN_WRAPPED_WIDTH = 10


def terminal_width() -> int:
    return min(max(shutil.get_terminal_size().columns, _MIN_WIDTH), _MAX_WIDTH)


def one_line(text: str) -> str:
    """Return the text with each run of white space as one space, and its controls spelled out."""
    return printable(" ".join(text.split()))


def truncate(line: str, width: int) -> str:
    """Return a line that is at most `width` wide. One that had to be cut ends in an ellipsis."""
    if cell_len(line) <= width:
        return line
    return set_cell_size(line, max(width - 1, 0)).rstrip() + "…"


def fit_to_width(text: str, width: int) -> str:
    """Return the text on one line, cut or padded to exactly `width`."""
    return set_cell_size(truncate(one_line(text), width), width)


def wrap(text: str, prefix: str = "", *, max_lines: int | None = None) -> str:
    """Return the text as a paragraph whose first line starts with `prefix`, and whose others are indented as far."""
    indent = " " * cell_len(prefix)
    width = max(terminal_width() - len(indent), _MIN_WRAPPED_WIDTH)
    console = _console()
    plain_text = console.render_str(one_line(text))
    lines = [line.plain.rstrip() for line in plain_text.wrap(console, width, overflow="fold")]
    if max_lines and len(lines) > max_lines:
        last_line = truncate(" ".join(lines[max_lines - 1 :]), width)
        lines = [*lines[: max_lines - 1], last_line]
    return prefix + f"\n{indent}".join(lines)


def heading(text: str) -> str:
    return click.style(wrap(text), bold=True)


def faint(text: str) -> str:
    return click.style(text, dim=True)


def format_age(days: int) -> str:
    if days <= 0:
        return "today"
    return "1 day" if days == 1 else f"{days} days"


@cache
def _console() -> "Console":
    """Return a console that reads nothing in a text as markup. It only wraps, and never prints."""
    from rich.console import Console  # It is slow to import, and `decide ANSWER` and `rules` wrap nothing.

    return Console(markup=False, emoji=False, highlight=False)
