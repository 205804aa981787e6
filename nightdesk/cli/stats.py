"""`stats`."""

import click

from fleet import clock
from gate.storage import trace
from nightdesk.api import stats
from nightdesk.cli.common import command, json_option, open_gate, out, out_json, say, table

_HEADINGS = ["class", "filed", "closed", "needed you", "repeats", "by rules", "to close", "cost", "notional"]


@command("stats")
@click.option(
    "--nights", metavar="N", type=click.IntRange(min=1), default=90, help="The trace's last N nights. Default: 90."
)
@json_option
def show_stats(nights: int, as_json: bool) -> None:
    """Show, for each class, how often you were needed, the repeats, the time to close and the cost."""
    files = trace.paths(open_gate().home.traces)[-nights:]
    events = [trace.read(line, path) for path in files for line in trace.lines(path)]
    rows = stats.by_class([event for event in events if event])
    if unreadable := events.count(None):
        say(f"Lines of the trace that cannot be read, and are not counted: {unreadable}.")
    if as_json:
        out_json(rows)
    elif rows:
        out(table([_HEADINGS, *map(_cells, rows)]))
        if unpriced := sum(row.unpriced_tries for row in rows):
            say(f"Tries whose agent named no cost: {unpriced}.")
    else:
        say("Nothing has been filed in these nights.")


def _cells(row: stats.Row) -> list[str]:
    counts = (row.filed, row.closed, row.needed_owner, row.repeats, row.by_rules)
    to_close = "-" if row.close_s is None else _roughly(row.close_s)
    return [row.cls, *map(str, counts), to_close, f"${row.cost_usd:.2f}", f"${row.notional_usd:.2f}"]


def _roughly(seconds: float) -> str:
    """In the largest unit and the one just below it."""
    step = 3600 if seconds >= 86400 else 60 if seconds >= 3600 else 1
    return clock.spell(round(seconds / step) * step)
