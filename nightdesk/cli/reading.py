"""The commands `list` and `show`."""

from typing import TYPE_CHECKING

import click

from nightdesk.api.reader import QueueReader
from nightdesk.cli import entries
from nightdesk.cli.common import command, current_home, json_option, out, out_json, remote_api, say

if TYPE_CHECKING:
    from nightdesk.server.remote.client import RemoteWorkerApi


@command("list")
@click.option("--ready", is_flag=True, help="Only what is workable now, next first.")
@click.option("--all", "everything", is_flag=True, help="Closed entries too.")
@click.option("--project", metavar="P", help="Only this project's entries.")
@json_option
def list_entries(ready: bool, everything: bool, project: str | None, as_json: bool) -> None:
    """List the open entries."""
    if ready and everything:
        raise click.UsageError("give --ready or --all, not both")
    listing = _reader().list_entries(ready=ready, everything=everything, project=project)
    for fault in listing["faults"]:
        say(fault)
    if listing["entries"] or as_json:
        entries.print_entries(listing["entries"], as_json)
    else:
        say("Nothing is ready." if ready else "The queue is empty.")


@command("show")
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show one entry, with its facts, attempts and notes."""
    entry = _reader().show(id)
    if as_json:
        out_json(entry)
    else:
        out(entries.format_in_full(entry))


def _reader() -> "QueueReader | RemoteWorkerApi":
    return remote_api() or QueueReader(current_home())
