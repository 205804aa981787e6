"""The commands `work` and `stop`."""

import click

from fleet import clock
from nightdesk.api import access
from nightdesk.cli.common import caller, command, existing_home, json_option, open_gate, out, out_json, say, table
from nightdesk.cli.workers import check_duration, local_worker, wait_option
from nightdesk.work import stopping

_MIN_INTERVAL_S = 0.05


@command("work")
@click.option("--as", "name", metavar="NAME", envvar="NIGHTDESK_AS", required=True, help="The worker's name.")
@click.option(
    "--interval",
    metavar="D",
    default="30s",
    callback=check_duration,
    help="The wait between idle checks. Default: 30s.",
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
    """Take entries and try them as a worker of the config, until it is idle for long or asked to stop."""
    from nightdesk.work import run  # It imports the whole drain, which `stop` does not need.

    local_worker(name)
    home = existing_home()
    # `work` starts children and judges their work, which no agent may do for itself.
    access.require(home, caller(), "start a worker")
    interval_s = clock.seconds(interval)
    if interval_s < _MIN_INTERVAL_S:
        raise click.BadParameter(f"must be at least {_MIN_INTERVAL_S}s", param_hint="--interval")
    summary = run.work(home, name, run.Bounds(interval_s, max_idle, max_entries), say)
    if as_json:
        out_json(summary)
    elif summary.tries:
        out(table([[tried.id, tried.verdict, tried.detail] for tried in summary.tries]))
    say(f"{name} ended: {summary.why}")
    if summary.ended in ("outage", "signal"):
        click.get_current_context().exit(1)


@command("stop")
@click.argument("name")
@wait_option("the worker to confirm")
@json_option
def stop(name: str, wait: str | None, as_json: bool) -> None:
    """Ask a worker to stop once it has finished the entry that it holds."""
    gate = open_gate()
    stopping.ask(gate, caller(), name)
    if wait:
        stopping.wait(gate, name, clock.seconds(wait))
    if as_json:
        out_json({"worker": name, "confirmed": bool(wait)})
    else:
        say(f"{name} has stopped." if wait else f"{name} will stop before its next entry.")
