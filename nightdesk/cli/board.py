"""The `board` command."""

import click
from rich.cells import cell_len

from nightdesk.api.board import TITLES, BoardColumn, BoardFilter, Card, ColumnName, read_board
from nightdesk.cli import layout
from nightdesk.cli.common import command, existing_home, json_option, out_json, say

_AGE_WIDTH = 8
_MAX_PROJECT_WIDTH = 16


@command("board")
@click.option("--search", "text", default="", metavar="WORDS", help="Only entries with all these words, even closed.")
@click.option("--project", metavar="NAME", help="Only this project's entries.")
@click.option("--column", type=click.Choice(list(TITLES)), metavar="NAME", help=f"Only one of {', '.join(TITLES)}.")
@click.option("--stuck", is_flag=True, help="Only entries whose tries have failed.")
@json_option
def show_board(text: str, project: str | None, column: ColumnName | None, stuck: bool, as_json: bool) -> None:
    """Show the queue by state, with each entry's age and what it waits for."""
    wanted = BoardFilter(text, project, column, stuck)
    board = read_board(existing_home(), wanted)
    for fault in board.unreadable:
        say(fault)
    if as_json:
        out_json(board)
        return
    cards = [card for column in board.columns for card in column.cards]
    if not cards:
        no_match = "No entry matches." if wanted.takes_closed else "No open entry matches."
        say("The queue is empty." if wanted == BoardFilter() else no_match)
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
    remarks = "; ".join(filter(None, [card.stuck_mark, card.detail]))
    if not remarks:
        return line
    detail = layout.wrap(remarks, " " * len(start), max_lines=3)
    return f"{line}\n{layout.faint(detail)}"
