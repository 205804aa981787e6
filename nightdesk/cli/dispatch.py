"""`assign`, `accept` and `inbox`."""

import click

from gate.model import roles
from gate.model.workers import WorkerProfile
from gate.verbs import dispatch
from nightdesk.api import views
from nightdesk.api.worker import profiles_of
from nightdesk.cli import entries
from nightdesk.cli.common import caller, command, json_option, open_gate, out, out_json, say, table, version_option
from nightdesk.cli.workers import counter_for, lease_option, name_option, show_taken
from nightdesk.runtime import config


@command("assign")
@click.argument("id", required=False)
@click.argument("name", required=False)
@click.option("--all", "everything", is_flag=True, help="Hand out all that is ready, by class, project and load.")
@click.option("--project", metavar="P", help="With --all: only this project's.")
@click.option("--class", "cls", metavar="C", help="With --all: only this class.")
@version_option
@json_option
def assign(
    id: str | None, name: str | None, everything: bool, if_version: int | None, as_json: bool, **only: str | None
) -> None:
    """Put an entry in a worker's inbox. Until its window runs out, nobody else can take it."""
    if bool(id and name) == everything or (everything and id):
        raise click.UsageError("give ID and NAME, or --all")
    gate = open_gate()
    settings = config.load(gate.home)
    crew = profiles_of(settings)
    if only["project"]:
        settings.project(only["project"])
    with gate.batch() as batch:
        dispatch.lapse(batch)
    with gate.batch(caller(), "assign") as batch:
        if id and name:
            pages = [dispatch.assign(batch, id, crew.get(name, WorkerProfile(roles.worker(name).name)), if_version)]
        else:
            pages = dispatch.hand_out(batch, {n: m for n, m in crew.items() if m.mode != "exec"}, **only)
    if as_json:
        out_json([views.whole(page) for page in pages] if everything else views.whole(pages[0]))
    elif pages:
        out(entries.rows([page.entry for page in pages]))
    else:
        say("Nothing is ready that a `manual`, `accept` or `verify` worker of the config takes.")


@command("accept")
@click.argument("id", required=False)
@name_option
@lease_option
@version_option
@json_option
def accept(id: str | None, name: str | None, lease: str | None, if_version: int | None, as_json: bool) -> None:
    """Take an entry from your inbox, or the next one there, and print its token."""
    show_taken(counter_for(name).accept(id, lease, if_version), as_json)


@command("inbox")
@name_option
@json_option
def inbox(name: str | None, as_json: bool) -> None:
    """List what is assigned to you, next first. An empty inbox prints nothing."""
    waiting = counter_for(name).inbox()
    if as_json:
        out_json(waiting)
    elif waiting:
        asked = [f"message {m['id']} from {m['sender']}" if (m := each["message"]) else "" for each in waiting]
        out(table([[e["id"], e["project"], e["title"], by] for e, by in zip(waiting, asked, strict=True)]))
