"""`work` and `stop`."""

import click

from fleet import clock
from nightdesk.cli.common import caller, command, json_option, open_gate, out, out_json, say, table
from nightdesk.cli.requests import wait_option
from nightdesk.cli.workers import as_option, counter_of, duration

_SHORTEST_INTERVAL_S = 0.05


@command("work")
@as_option
@click.option(
    "--interval", metavar="D", default="30s", callback=duration, help="The wait between idle checks. Default: 30s."
)
@click.option(
    "--max-idle",
    metavar="N",
    type=click.IntRange(min=1),
    default=120,
    help="End after this many idle checks in a row. Default: 120.",
)
@click.option("--max-entries", metavar="N", type=click.IntRange(min=1), help="End after trying this many entries.")
@json_option
def work(name: str, interval: str, max_idle: int, max_entries: int | None, as_json: bool) -> None:
    """Take entries as a worker of the config and try them, until idle for long or asked to stop."""
    from nightdesk.work import run

    counter_of(name)
    gate, actor = open_gate(), caller()
    if actor.role != "owner":  # It starts children and judges their work, which no agent may do for itself.
        with gate.batch(actor, "work"):
            actor.require("start a worker")
    if (interval_s := clock.seconds(interval)) < _SHORTEST_INTERVAL_S:
        raise click.BadParameter(f"must be at least {_SHORTEST_INTERVAL_S}s", param_hint="--interval")
    summary = run.work(gate.home, name, run.Bounds(interval_s, max_idle, max_entries), say)
    if as_json:
        out_json(summary)
    elif summary.tries:
        out(table([[each.id, each.outcome, each.detail] for each in summary.tries]))
    say(f"{name} ended: {summary.why}")
    if summary.ended in ("outage", "signal"):
        click.get_current_context().exit(1)


@command("stop")
@click.argument("name")
@wait_option("the worker to confirm")
@json_option
def stop(name: str, wait: str | None, as_json: bool) -> None:
    """Ask a worker to stop once it has finished the entry in hand."""
    from nightdesk.work import stopping

    gate = open_gate()
    stopping.ask(gate, caller(), name)
    if wait:
        stopping.wait(gate, name, clock.seconds(wait))
    if as_json:
        out_json({"worker": name, "confirmed": bool(wait)})
    else:
        say(f"{name} has stopped." if wait else f"{name} will stop before its next entry.")
