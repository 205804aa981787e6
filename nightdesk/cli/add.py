"""The `add` command."""

import sys
from typing import Any

import click
from click.core import ParameterSource

from fleet import clock
from fleet.errors import BadInput
from gate.model.entry import DEFAULT_PRIORITY, MOST_REPEATS, PRIORITY_LIMIT, TASK
from nightdesk.api.views import JsonObject
from nightdesk.api.worker import Draft
from nightdesk.cli.common import command, existing_home, json_option, out, out_json, outbox, remote_url, say
from nightdesk.cli.workers import caller_api
from nightdesk.runtime import config

PRIORITY = click.IntRange(-PRIORITY_LIMIT, PRIORITY_LIMIT)
REPEATS = click.IntRange(2, MOST_REPEATS)
NEW_TEST_HELP = "The work must add a test that fails without it. --verify, or else the project's check, runs the tests."
REPEAT_HELP = "For a flaky test: --verify must pass N times of N."
UNVERIFIED_HELP = "For work that no test can show, such as docs. Its review is always flagged."
FINDING_HELP = "Make a task of what a lens only reports, one for each file. The lens is its contract."


@command("add")
@click.option("--title", metavar="T", help="What is to be done.")
@click.option(
    "--verify", metavar="CMD", help="The contract: a shell command that fails now and passes once it is done."
)
@click.option("--new-test", is_flag=True, help=NEW_TEST_HELP)
@click.option("--repeat", metavar="N", type=REPEATS, help=REPEAT_HELP)
@click.option("--unverified", is_flag=True, help=UNVERIFIED_HELP)
@click.option("--finding", metavar="CLASS[:FILE]", help=FINDING_HELP)
@click.option("--run", metavar="CMD", help="A one-off chore: the desk runs this, and its change becomes a review.")
@click.option(
    "--project",
    "projects",
    metavar="P",
    multiple=True,
    help="Repeat it for an entry in each. Default: the project that the current folder is in.",
)
@click.option("--all-projects", is_flag=True, help="Add an entry in every project, all or none.")
@click.option("--facts", metavar="TEXT", default="", help="What whoever takes it should know.")
@click.option("--id", metavar="ID", help="Default: the next generated id.")
@click.option("--class", "cls", metavar="C", default=TASK, help="The kind of work.")
@click.option("--after", metavar="ID", multiple=True, help="An entry that must be done first.")
@click.option("--lock", metavar="PATH", multiple=True, help="A file or folder that the work may change.")
@click.option(
    "--protect",
    metavar="PATH",
    multiple=True,
    help="A file or folder that the work may not change at all.",
)
@click.option(
    "--priority", metavar="N", type=PRIORITY, default=DEFAULT_PRIORITY, help="Lower goes first. Default: 100."
)
@click.option("--estimate", metavar="D", help="How long it should take, such as 20m.")
@click.option("--no-retry", is_flag=True, help="Ask you before a failed try is repeated.")
@click.option("--check-only", is_flag=True, help="Change nothing: it is done once --verify passes on the base.")
@click.option("--proposal", is_flag=True, help="Add an idea, which needs no contract and waits until you rank it.")
@click.option("--weak-verify", is_flag=True, help="Accept a verify that cannot prove work, such as a grep.")
@click.option("--from", "source", metavar="FILE", help="Add a YAML or JSON list of entries, all or none; - is stdin.")
@click.option("--no-run", is_flag=True, help="At a terminal, do not run the contract once to show why it is red.")
@json_option
def add(
    *, source: str | None, projects: tuple[str, ...], all_projects: bool, no_run: bool, as_json: bool, **flags: Any
) -> None:
    """Add a task or a proposal, and print its id."""
    names = _project_names(projects, all_projects=all_projects)
    is_for_many = all_projects or len(projects) > 1
    if is_for_many and (source or flags["id"]):
        raise click.UsageError(f"{'--from' if source else '--id'} goes with one project, not with several")
    if source:
        drafts, places = _drafts_from_file(source, flags | {"project": names[0]})
    else:
        drafts, places = [_draft_from_flags(flags | {"project": name}) for name in names], []

    child_outbox = outbox()
    if child_outbox:
        child_outbox.add(drafts)
        say("Posted. The desk files it when this try ends.")
        if as_json:
            out_json({"posted": "add"})
        return

    api = caller_api()
    without_project = [draft for draft in drafts if not draft.project]
    if without_project:
        project = api.current_project()
        for draft in without_project:
            draft.project = project
    added = api.add(drafts, places)
    for entry in added:
        if entry.get("repeated"):
            say(f"{entry['id']} is already in the queue with the same terms, so it was not added again.")
    if as_json:
        out_json(added if source or is_for_many or len(added) > 1 else added[0])
    elif added:
        out("\n".join(entry["id"] for entry in added))
    is_at_terminal = sys.stdout.isatty() or sys.stderr.isatty()
    if is_at_terminal and not (no_run or source or is_for_many or remote_url()) and _has_command(added[0]):
        from nightdesk.cli.trying import say_why_new_contract_is_red  # An `add` by a program does without it.

        say_why_new_contract_is_red(added[0]["id"])


def _project_names(given: tuple[str, ...], *, all_projects: bool) -> list[str]:
    """Return the projects that each get an entry. An empty name stands for the caller's present one."""
    if not all_projects:
        return list(dict.fromkeys(given)) or [""]
    if given:
        raise click.UsageError("give --project or --all-projects, not both")
    if outbox() or remote_url():
        raise click.UsageError("--all-projects needs the desk's config: name each with --project")
    names = [project.name for project in config.load(existing_home()).projects]
    if not names:
        raise BadInput("no project is enrolled: run `nightdesk init PATH`")
    return names


def _has_command(entry: JsonObject) -> bool:
    return entry["kind"] == "task" and entry["contract"] in ("verify", "new-test", "repeat")


def _draft_from_flags(flags: dict[str, Any]) -> Draft:
    if flags["title"] is None and flags["finding"] is None and flags["run"] is None:
        raise click.UsageError("give --title, --finding, --run, or --from FILE")
    flags["title"] = flags["title"] or ""
    if flags["estimate"] is not None:
        clock.seconds(flags["estimate"])  # It raises for what is no duration.
    lists: dict[str, Any] = {
        "after": list(flags["after"]),
        "lock": list(flags["lock"]),
        "protect": list(flags["protect"]) or None,
    }
    return Draft(**(flags | lists))


def _drafts_from_file(source: str, flags: dict[str, Any]) -> tuple[list[Draft], list[str]]:
    """Return the file's drafts, with --project and --weak-verify applied, and the file and line of each."""
    from nightdesk.api.drafts import read  # A plain `add` does without it.

    context = click.get_current_context()
    given = {name for name in flags if context.get_parameter_source(name) != ParameterSource.DEFAULT}
    if given - {"project", "weak_verify"}:
        raise click.UsageError(
            "with --from, the entries' fields go in the file; only --project and --weak-verify apply"
        )
    drafts, places = read(source)
    for draft in drafts:
        draft.project = draft.project or flags["project"]
        draft.weak_verify = draft.weak_verify or flags["weak_verify"]
    return drafts, places
