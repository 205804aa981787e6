"""The `stats` command."""

import click

from fleet import clock
from nightdesk.api.stats import ClassStats, read_stats
from nightdesk.cli.common import command, existing_home, json_option, out, out_json, say, table

_HEADINGS = ["class", "filed", "closed", "needed you", "repeats", "by rules", "to close", "cost", "notional"]
_MINUTE_S = 60
_HOUR_S = 3600
_DAY_S = 86400


@command("stats")
@click.option(
    "--nights", metavar="N", type=click.IntRange(min=1), default=90, help="Count the last N nights. Default: 90."
)
@json_option
def show_stats(nights: int, as_json: bool) -> None:
    """Show, for each class, how often you were needed or repeated an answer, the time to close and the cost."""
    rows, unreadable_lines = read_stats(existing_home(), nights)
    if unreadable_lines:
        say(f"Lines of the trace that cannot be read, and are not counted: {unreadable_lines}.")
    if as_json:
        out_json(rows)
    elif rows:
        out(table([_HEADINGS, *map(_cells, rows)]))
        unpriced_tries = sum(row.unpriced_tries for row in rows)
        if unpriced_tries:
            say(f"Tries whose agent named no cost: {unpriced_tries}.")
    else:
        say("Nothing has been filed in these nights.")


def _cells(row: ClassStats) -> list[str]:
    counts = (row.filed, row.closed, row.needed_owner, row.repeats, row.by_rules)
    to_close = "-" if row.close_s is None else _rounded_duration(row.close_s)
    return [row.cls, *map(str, counts), to_close, f"${row.cost_usd:.2f}", f"${row.notional_usd:.2f}"]


def _rounded_duration(seconds: float) -> str:
    """Return a duration in its largest unit and the next smaller one, such as days and hours."""
    if seconds >= _DAY_S:
        step = _HOUR_S
    elif seconds >= _HOUR_S:
        step = _MINUTE_S
    else:
        step = 1
    return clock.format_duration(round(seconds / step) * step)
