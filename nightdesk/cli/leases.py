"""`claim`, `renew`, `release` and `finish`."""

from pathlib import Path

import click

from gate.verbs import leases
from nightdesk.cli import entries
from nightdesk.cli.common import (
    caller,
    command,
    json_option,
    open_gate,
    remote_counter,
    say,
    token_option,
    version_option,
)
from nightdesk.cli.workers import counter_for, lease_option, name_option, show_taken

needed_token = click.option("--token", metavar="T", required=True, help="The token that `claim` gave.")


@command("claim")
@click.argument("id", required=False)
@name_option
@click.option("--project", metavar="P", help="Without an id: the next entry of this project.")
@lease_option
@version_option
@json_option
def claim(
    id: str | None, name: str | None, project: str | None, lease: str | None, if_version: int | None, as_json: bool
) -> None:
    """Take an entry, or the next workable one, and print its token."""
    if if_version is not None and not id:
        raise click.UsageError("--if-version needs an id")
    show_taken(counter_for(name).claim(id, project, lease, if_version), as_json)


@command("renew")
@click.argument("id")
@needed_token
@lease_option
@version_option
@json_option
def renew(id: str, token: str, lease: str | None, if_version: int | None, as_json: bool) -> None:
    """Start a lease's time again."""
    if remote := remote_counter():
        entries.tell(remote.renew(id, token, lease, if_version), as_json)
        return
    with open_gate().batch(caller(token), "renew") as batch:
        page = leases.renew(batch, id, lease, if_version)
    entries.answer(page, as_json)


@command("release")
@click.argument("id")
@token_option
@version_option
@json_option
def release(id: str, token: str | None, if_version: int | None, as_json: bool) -> None:
    """Give an entry back. The owner needs no token."""
    if remote := remote_counter():
        entries.tell(remote.release(id, token or "", if_version), as_json)
        return
    with open_gate().batch(caller(token), "release") as batch:
        page = leases.release(batch, id, if_version)
    entries.answer(page, as_json)


@command("finish")
@click.argument("id")
@needed_token
@click.option("--rev", metavar="R", help="The work: a branch or commit in the owner's clone, the remote or the bundle.")
@click.option(
    "--bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A git bundle with the work."
)
@version_option
@json_option
def finish(id: str, token: str, rev: str | None, bundle: Path | None, if_version: int | None, as_json: bool) -> None:
    """Have the desk verify your work, or else the base. Red exits 3 and keeps the lease."""
    if remote := remote_counter():
        entries.tell(remote.finish(id, token, rev, bundle, if_version), as_json)
        return
    from drain.tries import by_worker as judge
    from drain.tries.submitted_commit import Submission
    from drain.workspace.context import RunContext
    from nightdesk.runtime import config

    gate = open_gate()
    context = RunContext(gate.home, config.load(gate.home), say)
    judge.finish(context, caller(token), id, Submission(rev, bundle), if_version)
    with gate.batch() as batch:
        page = batch.get(id)
    entries.answer(page, as_json)
