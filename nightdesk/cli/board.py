"""`board`."""

from collections.abc import Iterator

import click
from rich.cells import cell_len

from nightdesk.api import board as boards
from nightdesk.api.board import Card, Column
from nightdesk.cli import layout
from nightdesk.cli.common import command, json_option, open_gate, out_json, say

_PROJECT_CELLS = 16


@command("board")
@json_option
def board(as_json: bool) -> None:
    """Show the queue by state, with each entry's age."""
    with open_gate().batch() as batch:
        found = boards.board(batch)
    for fault in found.unreadable:
        say(fault)
    if as_json:
        out_json(found)
        return
    cards = [card for column in found.columns for card in column.cards]
    if not cards:
        say("The queue is empty.")
        return
    ids = max(len(card.id) for card in cards)
    projects = min(max(cell_len(layout.flat(card.project)) for card in cards), _PROJECT_CELLS)
    click.echo("\n\n".join("\n".join(_column(column, ids, projects)) for column in found.columns if column.cards))


def _column(column: Column, ids: int, projects: int) -> Iterator[str]:
    overdue = sum(card.overdue for card in column.cards)
    aside = f", {overdue} in progress for over a week" if overdue else ""
    yield layout.heading(f"{column.title} ({len(column.cards)}{aside})")
    for card in column.cards:
        yield from _card(card, ids, projects)


def _card(card: Card, ids: int, projects: int) -> Iterator[str]:
    lead = f"{'!' if card.overdue else ' '} {card.id:{ids}}  "
    line = f"{lead}{layout.age(card.days):>8}  {layout.cell(card.project, projects)}  {layout.flat(card.title)}"
    yield layout.cut(line, layout.width())
    if card.detail:
        yield layout.faint(layout.wrapped(card.detail, " " * (len(lead) + 10), most=2))
