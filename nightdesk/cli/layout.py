"""Text that fits a terminal. Users' text comes out as text: controls are spelled out, and nothing is markup."""

import shutil

import click
from rich.cells import cell_len, chop_cells, set_cell_size

from fleet.files import printable

_NARROWEST, _WIDEST = 40, 120


def width() -> int:
    return min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST)


def flat(text: str) -> str:
    return printable(" ".join(text.split()))


def cut(text: str, cells: int) -> str:
    """At most so many cells of a line that is flat already."""
    return text if cell_len(text) <= cells else set_cell_size(text, max(cells - 1, 0)).rstrip() + "…"


def cell(text: str, cells: int) -> str:
    return set_cell_size(cut(flat(text), cells), cells)


def wrapped(text: str, lead: str = "", most: int | None = None) -> str:
    """A paragraph that hangs from `lead`, of at most `most` lines."""
    room = max(width() - cell_len(lead), 10)
    lines: list[str] = []
    for word in flat(text).split():
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= room:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, room)
    if most and len(lines) > most:
        lines[most - 1 :] = [cut(" ".join(lines[most - 1 :]), room)]
    return lead + ("\n" + " " * cell_len(lead)).join(lines)


def heading(text: str) -> str:
    return click.style(wrapped(text), bold=True)


def faint(line: str) -> str:
    return click.style(line, dim=True)


def age(days: int) -> str:
    return {0: "today", 1: "1 day"}.get(max(days, 0), f"{days} days")
