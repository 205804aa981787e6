"""The commands `edit`, `rank` and `reopen`."""

import sys
from typing import Any

import click

from fleet import clock
from fleet.home import Home
from gate.model.roles import Actor
from nightdesk.api import editing
from nightdesk.api.editing import Revision
from nightdesk.api.reader import QueueReader
from nightdesk.api.views import JsonObject
from nightdesk.cli import entries
from nightdesk.cli.add import NEW_TEST_HELP, PRIORITY, REPEAT_HELP, REPEATS, UNVERIFIED_HELP
from nightdesk.cli.common import caller, command, existing_home, json_option, token_option, version_option

_weak_option = click.option("--weak-verify", is_flag=True, help="Accept a verify that cannot prove work.")
_repeat_option = click.option("--repeat", "repeat_runs", metavar="N", type=REPEATS, help=REPEAT_HELP)
_unverified_option = click.option("--unverified", is_flag=True, default=None, help=UNVERIFIED_HELP)


@command("edit")
@click.argument("id")
@click.option("--title", metavar="T", help="A new title.")
@click.option("--verify", metavar="CMD", help="A new contract. A try under way keeps the old one.")
@click.option("--new-test/--no-new-test", default=None, help=NEW_TEST_HELP)
@_repeat_option
@click.option("--no-repeat", is_flag=True, help="Judge by a plain --verify again.")
@_unverified_option
@click.option("--project", metavar="P", help="Move it to this project.")
@click.option("--class", "cls", metavar="C", help="The kind of work.")
@click.option("--after", metavar="ID", multiple=True, help="Replace the entries that come first; '' means none.")
@click.option("--lock", "locks", metavar="PATH", multiple=True, help="Replace its locks; '' means none.")
@click.option("--protect", metavar="PATH", multiple=True, help="Replace what it may not change; '' means nothing.")
@click.option("--priority", metavar="N", type=PRIORITY, help="Lower goes first.")
@click.option("--estimate", metavar="D", help="How long it should take.")
@click.option("--retry/--no-retry", "retry_safe", default=None, help="Whether a failed try may be repeated.")
@click.option("--check-only/--no-check-only", default=None, help="Whether it is done once verify passes on the base.")
@click.option("--facts", metavar="TEXT", help="Replace the facts.")
@click.option("--result", metavar="TEXT", help="Replace the result.")
@_weak_option
@token_option
@version_option
@json_option
def edit(
    id: str,
    facts: str | None,
    result: str | None,
    weak_verify: bool,
    no_repeat: bool,
    token: str | None,
    if_version: int | None,
    as_json: bool,
    **term_flags: Any,
) -> None:
    """Change an entry's fields, as the owner. With no flag, open its file in your editor."""
    terms = _given_terms(term_flags)
    if no_repeat and "repeat_runs" in terms:
        raise click.UsageError("give --repeat or --no-repeat, not both")
    if no_repeat:
        terms["repeat_runs"] = None
    home = existing_home()
    actor = caller(token)
    if terms or facts is not None or result is not None:
        revision = Revision(terms, facts=facts, result=result, weak_verify=weak_verify)
        entry = editing.edit(home, actor, id, revision, if_version)
    else:
        entry = _open_in_editor(home, actor, id, if_version)
    entries.print_entry(entry, as_json)


@command("rank", ignore_unknown_options=True)  # so that a negative N is not taken for an option
@click.argument("id")
@click.argument("priority", metavar="N", type=PRIORITY)
@click.option("--verify", metavar="CMD", help="The contract, for a proposal that has none.")
@click.option("--new-test", is_flag=True, default=None, help=NEW_TEST_HELP)
@_repeat_option
@_unverified_option
@_weak_option
@version_option
@json_option
def rank(id: str, priority: int, weak_verify: bool, if_version: int | None, as_json: bool, **contract: Any) -> None:
    """Give an entry its priority. A proposal becomes a task."""
    terms = {"priority": priority} | {name: value for name, value in contract.items() if value}
    revision = Revision(terms, weak_verify=weak_verify)
    entries.print_entry(editing.rank(existing_home(), caller(), id, revision, if_version), as_json)


@command("reopen")
@click.argument("id")
@version_option
@json_option
def reopen(id: str, if_version: int | None, as_json: bool) -> None:
    """Make a closed entry pending again, and unmute its findings."""
    entries.print_entry(editing.reopen(existing_home(), caller(), id, if_version), as_json)


def _given_terms(term_flags: dict[str, Any]) -> dict[str, Any]:
    """Return the flags that were given, by the name of their term. A repeatable flag's '' gives an empty list."""
    terms = {}
    for name, value in term_flags.items():
        if value is None or value == ():
            continue
        terms[name] = [word for word in value if word] if isinstance(value, tuple) else value
    if "estimate" in terms:
        clock.seconds(term_flags["estimate"])  # It raises for what is no duration.
    return terms


def _open_in_editor(home: Home, actor: Actor, id: str, if_version: int | None) -> JsonObject:
    """Open the entry's file in the owner's editor, and return the entry as they left it."""
    path = editing.find_file_to_edit(home, actor, id, if_version)
    if not sys.stdin.isatty():
        raise click.UsageError("name a field to change; without a terminal there is no editor to open")
    click.edit(filename=str(path))
    return QueueReader(home).show(id)
