"""`edit`, `rank` and `reopen`."""

import sys
from typing import Any

import click

from fleet import clock
from gate.model.entry_file import EntryFile
from gate.storage.batch import Gate
from gate.verbs import editing
from gate.verbs.editing import Revision
from nightdesk.cli import entries
from nightdesk.cli.add import PRIORITY
from nightdesk.cli.common import caller, command, json_option, open_gate, token_option, version_option
from nightdesk.runtime import config

weak_option = click.option("--weak-verify", is_flag=True, help="Accept a verify that cannot prove work.")


@command("edit")
@click.argument("id")
@click.option("--title", metavar="T", help="A new title.")
@click.option("--verify", metavar="CMD", help="A new contract. A try under way keeps the old one.")
@click.option("--project", metavar="P", help="Move it to this project.")
@click.option("--class", "cls", metavar="C", help="The kind of work.")
@click.option("--after", metavar="ID", multiple=True, help="Replaces the list; '' empties it.")
@click.option("--lock", "locks", metavar="PATH", multiple=True, help="Replaces the list; '' empties it.")
@click.option("--protect", metavar="PATH", multiple=True, help="Replaces the list; '' protects nothing.")
@click.option("--priority", metavar="N", type=PRIORITY, help="Lower goes first.")
@click.option("--estimate", metavar="D", help="How long it should take.")
@click.option("--retry/--no-retry", "retry_safe", default=None, help="Whether a failed try may be repeated.")
@click.option("--check-only/--no-check-only", default=None, help="Whether it is done once verify passes on the base.")
@click.option("--facts", metavar="TEXT", help="Replaces the facts.")
@click.option("--result", metavar="TEXT", help="Replaces the result.")
@weak_option
@token_option
@version_option
@json_option
def edit(id: str, token: str | None, if_version: int | None, as_json: bool, **flags: Any) -> None:
    """Change an entry's fields, as the owner. With no flag, open its file in your editor."""
    facts, result, weak_verify = flags.pop("facts"), flags.pop("result"), flags.pop("weak_verify")
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    terms = {name: list(filter(None, value)) if isinstance(value, tuple) else value for name, value in given.items()}
    if "estimate" in terms:
        clock.seconds(flags["estimate"])
    gate = open_gate()
    if not terms and facts is None and result is None:
        entries.answer(_in_editor(gate, id, token, if_version), as_json)
        return
    projects = [project.name for project in config.load(gate.home).projects] if "project" in terms else []
    with gate.batch(caller(token), "edit") as batch:
        page = editing.edit(batch, id, Revision(terms, facts, result, weak_verify), projects, if_version)
    entries.answer(page, as_json)


@command("rank")
@click.argument("id")
@click.argument("priority", metavar="N", type=PRIORITY)
@click.option("--verify", metavar="CMD", help="The contract, for a proposal that has none.")
@weak_option
@version_option
@json_option
def rank(id: str, priority: int, verify: str | None, weak_verify: bool, if_version: int | None, as_json: bool) -> None:
    """Give an entry its priority. A proposal becomes a task."""
    terms = {"priority": priority, **({"verify": verify} if verify else {})}
    with open_gate().batch(caller(), "rank") as batch:
        page = editing.rank(batch, id, Revision(terms, weak_verify=weak_verify), [], if_version)
    entries.answer(page, as_json)


rank.context_settings["ignore_unknown_options"] = True  # so that N may be negative


@command("reopen")
@click.argument("id")
@version_option
@json_option
def reopen(id: str, if_version: int | None, as_json: bool) -> None:
    """Make a closed entry pending again, and unmute its findings."""
    with open_gate().batch(caller(), "reopen") as batch:
        page = editing.reopen(batch, id, if_version)
    entries.answer(page, as_json)


def _in_editor(gate: Gate, id: str, token: str | None, if_version: int | None) -> EntryFile:
    with gate.batch(caller(token), "edit") as batch:
        batch.actor.require("edit")
        path = batch.store.locate(id)
        if not path or if_version is not None:
            batch.get(id, if_version)
    if not sys.stdin.isatty():
        raise click.UsageError("name a field to change; without a terminal there is no editor to open")
    click.edit(filename=str(path))
    with gate.batch(caller()) as batch:
        return batch.get(id)
