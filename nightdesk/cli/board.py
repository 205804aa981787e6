"""The `board` command."""

import click
from rich.cells import cell_len

from nightdesk.api.board import BoardColumn, Card, read_board
from nightdesk.cli import layout
from nightdesk.cli.common import command, existing_home, json_option, out_json, say

_AGE_WIDTH = 8
_MAX_PROJECT_WIDTH = 16


@command("board")
@json_option
def show_board(as_json: bool) -> None:
    """Show the queue by state, with each entry's age."""
    board = read_board(existing_home())
    for fault in board.unreadable:
        say(fault)
    if as_json:
        out_json(board)
        return
    cards = [card for column in board.columns for card in column.cards]
    if not cards:
        say("The queue is empty.")
        return
    id_width = max(len(card.id) for card in cards)
    widest_project = max(cell_len(layout.one_line(card.project)) for card in cards)
    project_width = min(widest_project, _MAX_PROJECT_WIDTH)
    sections = [_format_column(column, id_width, project_width) for column in board.columns if column.cards]
    click.echo("\n\n".join(sections))


def _format_column(column: BoardColumn, id_width: int, project_width: int) -> str:
    overdue = [card for card in column.cards if card.overdue]
    counts = str(len(column.cards))
    if overdue:
        counts += f", {len(overdue)} in progress for over a week"
    cards = [_format_card(card, id_width, project_width) for card in column.cards]
    return "\n".join([layout.heading(f"{column.title} ({counts})"), *cards])


def _format_card(card: Card, id_width: int, project_width: int) -> str:
    """Return a card's line, and below it, from the project's column on, what the entry waits for."""
    mark = "!" if card.overdue else " "
    start = f"{mark} {card.id:{id_width}}  {layout.format_age(card.days):>{_AGE_WIDTH}}  "
    project = layout.fit_to_width(card.project, project_width)
    line = layout.truncate(f"{start}{project}  {layout.one_line(card.title)}", layout.terminal_width())
    if not card.detail:
        return line
    detail = layout.wrap(card.detail, " " * len(start), max_lines=2)
    return f"{line}\n{layout.faint(detail)}"
