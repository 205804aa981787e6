"""The commands `assign`, `accept` and `inbox`."""

import click

from nightdesk.api import assigning
from nightdesk.api.views import JsonObject
from nightdesk.cli import entries
from nightdesk.cli.common import caller, command, existing_home, json_option, out, out_json, say, table, version_option
from nightdesk.cli.workers import lease_option, name_option, named_worker_api


@command("assign")
@click.argument("id", required=False)
@click.argument("name", required=False)
@click.option("--all", "everything", is_flag=True, help="Share out all that is ready, by class, project and load.")
@click.option("--project", metavar="P", help="With --all: only this project's entries.")
@click.option("--class", "cls", metavar="C", help="With --all: only this class.")
@version_option
@json_option
def assign(
    id: str | None,
    name: str | None,
    everything: bool,
    project: str | None,
    cls: str | None,
    if_version: int | None,
    as_json: bool,
) -> None:
    """Put an entry in a worker's inbox. Nobody else can take it until the worker's time to accept runs out."""
    if id and name and not everything:
        entries.print_entry(assigning.assign(existing_home(), caller(), id, name, if_version), as_json)
    elif everything and not id:
        assigned = assigning.assign_all(existing_home(), caller(), project=project, cls=cls)
        if assigned or as_json:
            entries.print_entries(assigned, as_json)
        else:
            say("Nothing is ready that a `manual`, `accept` or `verify` worker of the config takes.")
    else:
        raise click.UsageError("give ID and NAME, or --all")


@command("accept")
@click.argument("id", required=False)
@name_option
@lease_option
@version_option
@json_option
def accept(id: str | None, name: str | None, lease: str | None, if_version: int | None, as_json: bool) -> None:
    """Take an entry from your inbox, or the next one there, and print its token."""
    entries.print_claimed(named_worker_api(name).accept(id, lease, if_version), as_json)


@command("inbox")
@name_option
@json_option
def inbox(name: str | None, as_json: bool) -> None:
    """List what is assigned to you, next first. An empty inbox prints nothing."""
    waiting = named_worker_api(name).inbox()
    if as_json:
        out_json(waiting)
    elif waiting:
        out(table([_inbox_row(entry) for entry in waiting]))


def _inbox_row(entry: JsonObject) -> list[str]:
    message = entry["message"]
    origin = f"message {message['id']} from {message['sender']}" if message else ""
    return [entry["id"], entry["project"], entry["title"], origin]
