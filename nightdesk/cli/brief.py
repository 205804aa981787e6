"""`brief`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from brief import compile as compiler
from brief.facts import collect_facts
from gate.model.events import Window
from gate.storage import trace
from nightdesk.cli.common import caller, command, current_home, json_option, out, out_json
from nightdesk.delivery import compose


@command("brief")
@click.option(
    "--date", type=click.DateTime(["%Y-%m-%d"]), metavar="D", help="The night of this morning, as 2027-01-31."
)
@click.option("--trace", "file", type=click.Path(path_type=Path), metavar="FILE", help="The last night in this trace.")
@click.option("--report", is_flag=True, help="Print the full report instead.")
@json_option
def brief(date: datetime | None, file: Path | None, report: bool, as_json: bool) -> None:
    """Print the latest note, or that of another night."""
    if date and file:
        raise click.UsageError("give --date or --trace, not both")
    home = current_home()
    window = trace.window_of_file(file) if file else compose.recall(home, date.date().isoformat() if date else None)
    # A link lets its holder answer for the owner.
    linked = not file and caller().role == "owner"
    note = compose.linked_note(home, window) if linked else compiler.note(window, home.templates)
    nights = compose.nights_to(home, window.night) if report and not file else []
    markdown = compiler.report(window, home.templates, nights) if report else None
    if as_json:
        out_json(told_json(window, note) | ({"markdown": markdown} if markdown else {}))
    else:
        out((markdown or note).rstrip("\n"))


def told_json(window: Window, note: str) -> dict[str, Any]:
    return {"night": window.night, "note": note, "facts": collect_facts(window)}
