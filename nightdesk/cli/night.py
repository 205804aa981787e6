"""`night`."""

from functools import partial

import click

from fleet.errors import BadInput
from nightdesk.cli.common import caller, command, json_option, open_gate, out, out_json, say
from nightdesk.runtime.signals import caught_signals


@command("night")
@click.option("--dry-run", is_flag=True, help="Scan, and say what would be filed and tried. Nothing is written or run.")
@click.option("--scheduled", is_flag=True, help="Started by the timer: if it is late, only scan and repair.")
@json_option
def night(dry_run: bool, scheduled: bool, as_json: bool) -> None:
    """Scan, file, drain, and print and deliver the note. Running it again resumes it."""
    from nightdesk.cli.brief import told_json
    from nightdesk.cli.deliver import say_failures
    from nightdesk.delivery import unsent_note, watch
    from nightdesk.night import run as job
    from nightdesk.night.dry_run import describe, rehearse

    gate, actor = open_gate(), caller()
    if actor.role != "owner":
        with gate.batch(actor, "night"):
            actor.require("run a night")
    if dry_run:
        rehearsed = rehearse(gate.home)
        out_json(rehearsed) if as_json else out(describe(rehearsed))
        return
    with caught_signals() as caught:  # Until the note is out.
        run = partial(job.run, gate.home, say, caught, scheduled=scheduled)
        told, error, sent = watch.over(gate.home, run, say, scheduled=scheduled)
        if as_json:
            out_json(told_json(told.window, told.note) | {"report": told.report and str(told.report)})
        else:
            out(told.note)
        unsent_note.unmark(gate.home)
    undelivered = say_failures(sent)
    if isinstance(error, BadInput):
        raise error
    if error or undelivered:
        click.get_current_context().exit(1)
