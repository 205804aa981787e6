"""The commands `list` and `show`."""

from typing import TYPE_CHECKING

import click

from nightdesk.api import views
from nightdesk.api.entries import get as get_entry
from nightdesk.api.reader import QueueReader
from nightdesk.cli import entries
from nightdesk.cli.common import caller, command, current_home, json_option, out, out_json, remote_api, say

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
@click.option("--full", is_flag=True, help="Add each diff and the end of each log. With --json, add the evidence.")
@json_option
def show(id: str, full: bool, as_json: bool) -> None:
    """Show one entry, with its facts, changed files, attempts and notes."""
    reader = _reader()
    is_local = isinstance(reader, QueueReader)
    if full and not is_local:
        raise click.UsageError("--full works only on the desk's own machine")
    if full or (is_local and not as_json and caller().role == "owner"):  # A worker sees the same from anywhere.
        _show_with_evidence(id, full, as_json)
    elif as_json:
        out_json(reader.show(id))
    else:
        out(entries.format_in_full(reader.show(id)))


def _show_with_evidence(id: str, full: bool, as_json: bool) -> None:
    from nightdesk.api.evidence.gather import read_evidence  # These load git and the drain, which `list` does without.
    from nightdesk.cli.entry_evidence import format_entry

    home = current_home()
    entry_file = get_entry(home, id)
    if as_json:
        out_json(views.in_full(entry_file) | {"evidence": read_evidence(home, entry_file).as_json()})
    else:
        out(format_entry(home, entry_file, with_lines=full))


def _reader() -> "QueueReader | RemoteWorkerApi":
    return remote_api() or QueueReader(current_home())
