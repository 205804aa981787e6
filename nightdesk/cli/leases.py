"""The commands `claim`, `renew`, `release` and `finish`."""

from pathlib import Path

import click

from nightdesk.cli import entries
from nightdesk.cli.common import command, json_option, token_option, version_option
from nightdesk.cli.workers import caller_api, lease_option, name_option, named_worker_api

_required_token_option = click.option("--token", metavar="T", required=True, help="The token that `claim` gave.")


@command("claim")
@click.argument("id", required=False)
@name_option
@click.option("--project", metavar="P", help="Without an id: take the next entry of this project.")
@lease_option
@version_option
@json_option
def claim(
    id: str | None, name: str | None, project: str | None, lease: str | None, if_version: int | None, as_json: bool
) -> None:
    """Take an entry, or the next workable one, and print its token."""
    if if_version is not None and not id:
        raise click.UsageError("--if-version needs an id")
    claimed = named_worker_api(name).claim(id, project=project, lease=lease, if_version=if_version)
    entries.print_claimed(claimed, as_json)


@command("renew")
@click.argument("id")
@_required_token_option
@lease_option
@version_option
@json_option
def renew(id: str, token: str, lease: str | None, if_version: int | None, as_json: bool) -> None:
    """Start a lease's time again."""
    entries.print_entry(caller_api(token).renew(id, token, lease=lease, if_version=if_version), as_json)


@command("release")
@click.argument("id")
@token_option
@version_option
@json_option
def release(id: str, token: str | None, if_version: int | None, as_json: bool) -> None:
    """Give an entry back. The owner needs no token."""
    entries.print_entry(caller_api(token).release(id, token, if_version), as_json)


@command("finish")
@click.argument("id")
@_required_token_option
@click.option("--rev", metavar="R", help="The work: a branch or commit in the owner's clone, the remote or the bundle.")
@click.option(
    "--bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A git bundle with the work."
)
@version_option
@json_option
def finish(id: str, token: str, rev: str | None, bundle: Path | None, if_version: int | None, as_json: bool) -> None:
    """Have the desk verify your work. If it fails, the exit status is 3 and you keep the lease.

    With neither --rev nor --bundle, the base branch itself is verified.
    """
    finished = caller_api(token).finish(id, token, rev=rev, bundle=bundle, if_version=if_version)
    entries.print_entry(finished, as_json)
