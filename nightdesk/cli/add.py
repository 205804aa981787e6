"""`add`."""

from pathlib import Path
from typing import Any

import click

from fleet import clock
from fleet.config.settings import Settings
from fleet.errors import BadInput
from gate.model.entry import DEFAULT_PRIORITY, TASK
from gate.verbs.adding import Draft
from nightdesk.api import views
from nightdesk.api.worker import View, add_drafts
from nightdesk.cli.common import caller, command, json_option, open_gate, out, out_json, outbox, remote_counter, say
from nightdesk.runtime import config

PRIORITY = click.IntRange(-1_000_000_000, 1_000_000_000)


@command("add")
@click.option("--title", metavar="T", help="What is to be done.")
@click.option(
    "--verify", metavar="CMD", help="The contract: a shell command that fails now and passes once it is done."
)
@click.option("--project", metavar="P", default="", help="Default: the current folder's.")
@click.option("--facts", metavar="TEXT", default="", help="What whoever takes it should know.")
@click.option("--id", metavar="ID", help="Default: the next generated one.")
@click.option("--class", "cls", metavar="C", default=TASK, help="The kind of work.")
@click.option("--after", metavar="ID", multiple=True, help="An entry that must be done first.")
@click.option("--lock", metavar="PATH", multiple=True, help="A file or folder that the work may change.")
@click.option("--protect", metavar="PATH", multiple=True, help="One that it may not. Default: those that verify names.")
@click.option(
    "--priority", metavar="N", type=PRIORITY, default=DEFAULT_PRIORITY, help="Lower goes first. Default: 100."
)
@click.option("--estimate", metavar="D", help="How long it should take, such as 20m.")
@click.option("--no-retry", is_flag=True, help="A failed try must not be repeated without you.")
@click.option("--check-only", is_flag=True, help="No work: done once verify passes on the base.")
@click.option("--proposal", is_flag=True, help="An idea. It needs no verify, and is not worked until ranked.")
@click.option("--weak-verify", is_flag=True, help="Accept a verify that cannot prove work, such as a grep.")
@click.option("--from", "source", metavar="FILE", help="A YAML or JSON list of entries, all or nothing; - is stdin.")
@json_option
def add(source: str | None, as_json: bool, **flags: Any) -> None:
    """Add a task or a proposal, and print its id."""
    drafts, places = _from_file(source, flags) if source else ([_from_flags(flags)], [])
    if letters := outbox():
        from gate.verbs.outbox import OutboxCall, post

        post(letters, OutboxCall(verb="add", drafts=drafts))
        say("Posted. The desk files it when this try ends.")
        if as_json:
            out_json({"posted": "add"})
        return
    if remote := remote_counter():
        if not all(draft.project for draft in drafts):
            raise BadInput("a desk elsewhere does not know the current folder: pass --project")
        added = remote.add(drafts)
    else:
        added = _add_here(drafts, places, whole=as_json)
    if as_json:
        out_json(added if source else added[0])
    elif added:
        out("\n".join(view["id"] for view in added))


def _add_here(drafts: list[Draft], places: list[str], *, whole: bool) -> list[View]:
    gate = open_gate()
    settings = config.load(gate.home)
    if unplaced := [draft for draft in drafts if not draft.project]:
        here = _project_here(settings)
        for draft in unplaced:
            draft.project = here
    pages = add_drafts(gate, caller(), settings, drafts, places)
    return [views.whole(page) if whole else {"id": page.entry.id} for page in pages]


def _from_flags(flags: dict[str, Any]) -> Draft:
    if flags["title"] is None:
        raise click.UsageError("give --title, or --from FILE")
    if flags["estimate"] is not None:
        clock.seconds(flags["estimate"])
    lists: dict[str, Any] = {
        "after": list(flags["after"]),
        "lock": list(flags["lock"]),
        "protect": list(flags["protect"]) or None,
    }
    return Draft(**flags | lists)


def _from_file(source: str, flags: dict[str, Any]) -> tuple[list[Draft], list[str]]:
    context = click.get_current_context()
    given = (name for name in flags if context.get_parameter_source(name) != click.core.ParameterSource.DEFAULT)
    if set(given) - {"project", "weak_verify"}:
        raise click.UsageError(
            "with --from, the entries' fields go in the file; only --project and --weak-verify apply"
        )
    from nightdesk.api.drafts import read

    drafts, places = read(source)
    for draft in drafts:
        draft.project = draft.project or flags["project"]
        draft.weak_verify |= flags["weak_verify"]
    return drafts, places


def _project_here(settings: Settings) -> str:
    if project := settings.project_at(Path.cwd()):
        return project.name
    names = ", ".join(project.name for project in settings.projects)
    raise BadInput(f"the current folder is in no project: pass --project, one of {names}")
