"""The `logs` command."""

import sys
from pathlib import Path

import click

from fleet.errors import DeskError
from nightdesk.api.logs import find_try
from nightdesk.cli.common import command, existing_home, json_option, out, out_json, say


@command("logs")
@click.argument("id")
@click.option(
    "--try", "number", type=click.IntRange(1), metavar="N", help="The Nth try that is kept. Default: the last."
)
@click.option("--diff", is_flag=True, help="Print what a failed try changed, for `git apply`.")
@json_option
def logs(id: str, number: int | None, diff: bool, as_json: bool) -> None:
    """Show the output of a try, even of one that is still running."""
    kept = find_try(existing_home(), id, number)
    if as_json:
        out_json(
            {
                "id": id,
                "night": kept.night,
                "try": kept.number,
                "tries": kept.total,
                "log": _read_text(kept.log),
                "diff": _read_text(kept.diff) if kept.diff else None,
            }
        )
    elif not diff:
        hint = " --diff shows its change." if kept.diff else ""
        say(f"Try {kept.number} of {kept.total}, night of {kept.night}.{hint}")
        out(_read_text(kept.log).rstrip("\n"))
    elif not kept.diff:
        raise DeskError("that try kept no diff: it changed nothing, or its work is on a branch")
    elif sys.stdout.isatty():
        out(_read_text(kept.diff))
    else:
        click.echo(kept.diff.read_bytes(), nl=False)  # `git apply` needs the very bytes.


def _read_text(path: Path) -> str:
    return path.read_text(errors="replace")
