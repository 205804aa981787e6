"""The `chores` command. The API is imported inside it, so that `--help` does not load the drain."""

from typing import TYPE_CHECKING

import click

from nightdesk.cli.common import caller, command, existing_home, json_option, out, out_json, say, table
from nightdesk.cli.layout import one_line

if TYPE_CHECKING:
    from nightdesk.api.chores import ChoreRow


@command("chores")
@click.argument("action", metavar="[run]", required=False, type=click.Choice(["run"]))
@click.argument("name", required=False)
@click.option("--project", metavar="P", help="With `run`: only in this project, even if it is paused.")
@json_option
def chores(action: str | None, name: str | None, project: str | None, as_json: bool) -> None:
    """List the chores, with when each ran last and is due; or run one now.

    `chores run NAME` exits 1 if the chore failed in any project.
    """
    if action and not name:
        raise click.UsageError("give the chore's name: chores run NAME")
    if project and not action:
        raise click.UsageError("--project goes with `chores run NAME`")
    from nightdesk.api import chores as api

    rows = api.run_now(existing_home(), caller(), name, project, say) if name else api.list_chores(existing_home())
    if as_json:
        out_json(rows)
    elif name:
        out("\n".join(map(_format_run, rows)))
    else:
        out(_format_list(rows))
    if name and any(row.outcome == "failed" for row in rows):
        click.get_current_context().exit(1)


def _format_list(rows: "list[ChoreRow]") -> str:
    if not rows:
        return "No chore applies to any project. The config's `chores` lists them."
    lines = [[row.name, row.project, row.last or "never", row.next or "-", _status(row)] for row in rows]
    return table([["chore", "project", "last", "next", ""], *lines])


def _format_run(row: "ChoreRow") -> str:
    lines = [f"{row.project}: {_status(row)}", *(f"  {one_line(notice)}" for notice in row.notices)]
    if row.outcome == "failed":
        lines += [f"  | {line}" for line in row.output.splitlines()]
        lines += [f"  log: {one_line(row.log)}"] if row.log else []
    return "\n".join(lines)


def _status(row: "ChoreRow") -> str:
    status = ", ".join(filter(None, [row.outcome, one_line(row.detail)]))
    return f"{status} ({row.entry})" if row.entry else status
