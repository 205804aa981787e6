"""What the workers' commands share: their options, and the choice between the local desk and a remote one."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from fleet import clock
from gate.model import roles
from nightdesk.api import access
from nightdesk.api.worker import WorkerApi
from nightdesk.cli.common import caller, current_home, existing_home, remote_api, say

if TYPE_CHECKING:
    from nightdesk.server.remote.client import AnyWorkerApi


def check_duration(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    """Return an option's value unchanged. Raises BadInput if it is no duration."""
    if value is not None:
        clock.seconds(value)
    return value


name_option = click.option(
    "--as", "name", metavar="NAME", envvar="NIGHTDESK_AS", help="The worker's name. With --remote, the token gives it."
)
lease_option = click.option(
    "--lease", metavar="D", callback=check_duration, help="Let the lease run out after this long, such as 2h."
)


def wait_option(awaited: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return the option --wait, whose duration is a day where none is given."""
    help = f"Wait for {awaited}, at most this long."
    return click.option("--wait", metavar="[D]", is_flag=False, flag_value="1d", callback=check_duration, help=help)


def caller_api(token: str | None = None) -> "AnyWorkerApi":
    """Return the API for a command without --as. At the local desk, the caller may be the owner."""
    return remote_api() or WorkerApi(current_home(), caller(token), say)


def named_worker_api(name: str | None) -> "AnyWorkerApi":
    """Return the API for a command with --as. Only a remote desk needs no name, since it knows the token's."""
    remote = remote_api(name)
    if remote:
        return remote
    if not name:
        raise click.UsageError("Missing option '--as'.")
    return WorkerApi(current_home(), local_worker(name))


def local_worker(name: str) -> roles.Actor:
    """Return the worker that --as names. Raises Refused if NIGHTDESK_AS names another."""
    name_in_environment = os.environ.get("NIGHTDESK_AS")
    if name_in_environment:
        access.require_own_name(existing_home(), roles.worker(name_in_environment), name)
    return roles.worker(name)
