"""The command `night`."""

from typing import TYPE_CHECKING

import click

from fleet.errors import BadInput
from nightdesk.cli.common import caller, command, json_option, open_gate, out, out_json, say

if TYPE_CHECKING:
    from fleet.home import Home
    from nightdesk.delivery.compose import ComposedNote


@command("night")
@click.option(
    "--dry-run", is_flag=True, help="Fetch and scan, and say what would be filed and tried. No entry changes."
)
@click.option("--scheduled", is_flag=True, help="Started by the timer: if it is late, only scan and repair.")
@json_option
def night(dry_run: bool, scheduled: bool, as_json: bool) -> None:
    """Scan, file, drain, and print and deliver the note. Running it again resumes it."""
    gate = open_gate()
    gate.require(caller(), "run a night")
    if dry_run:
        _dry_run(gate.home, as_json)
    else:
        _run(gate.home, scheduled, as_json)


# The imports below stay inside the functions, so that `--help` does not load the drain.


def _dry_run(home: "Home", as_json: bool) -> None:
    from nightdesk.night.dry_run import describe, dry_run

    planned = dry_run(home)
    if as_json:
        out_json(planned)
    else:
        out(describe(planned))


def _run(home: "Home", scheduled: bool, as_json: bool) -> None:
    from nightdesk.cli.brief import note_json
    from nightdesk.cli.deliver import say_failures
    from nightdesk.night.run import run_night

    def show(composed: "ComposedNote") -> None:
        if as_json:
            report = str(composed.report) if composed.report else None
            out_json(note_json(composed.window, composed.note) | {"report": report})
        else:
            out(composed.note)

    result = run_night(home, scheduled=scheduled, say=say, show=show)
    undelivered = say_failures(result.sent)
    if isinstance(result.error, BadInput):
        raise result.error
    if result.error or undelivered:
        click.get_current_context().exit(1)
