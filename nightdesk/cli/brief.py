"""The `brief` command, which prints a night's note or report."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from brief.facts import collect_facts
from gate.model.events import Window
from nightdesk.cli.common import caller, command, current_home, json_option, out, out_json
from nightdesk.delivery import compose
from nightdesk.runtime.lock import running_night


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
    running = None if file else running_night(home)
    if file:
        rendered = compose.render_trace_file(home, file, with_report=report)
    else:
        night = date.date().isoformat() if date else None
        rendered = compose.render_night(home, night, for_owner=caller().role == "owner", with_report=report)
    if as_json:
        result = note_json(rendered.window, rendered.note) | {"running": running}
        if rendered.markdown:
            result["markdown"] = rendered.markdown
        out_json(result)
        return
    if running and (not date or running == rendered.window.night):
        out(f"The night of {running} is still running. The last finished run was on {rendered.window.night}:\n")
    out((rendered.markdown or rendered.note).rstrip("\n"))


def note_json(window: Window, note: str) -> dict[str, Any]:
    """Return the fields that `brief --json` and `night --json` share."""
    return {"night": window.night, "note": note, "facts": collect_facts(window)}
