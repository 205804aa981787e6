"""What the workers' commands share."""

import os
from typing import TYPE_CHECKING

import click

from fleet import clock
from gate.model import roles
from nightdesk.api.worker import View, WorkerApi
from nightdesk.cli.common import current_home, open_gate, out, out_json, remote_counter

if TYPE_CHECKING:
    from nightdesk.server.remote.client import AnyCounter


def duration(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value is not None:
        clock.seconds(value)
    return value


as_option = click.option(
    "--as", "name", metavar="NAME", envvar="NIGHTDESK_AS", required=True, help="The worker's name."
)
name_option = click.option(
    "--as", "name", metavar="NAME", envvar="NIGHTDESK_AS", help="The worker's name. With --remote, the token gives it."
)
lease_option = click.option(
    "--lease", metavar="D", callback=duration, help="Let the lease run out after this long, such as 2h."
)


def counter_for(name: str | None) -> "AnyCounter":
    """At the desk here, or at the one that --remote names."""
    if remote := remote_counter(name):
        return remote
    if not name:
        raise click.UsageError("Missing option '--as'.")
    return counter_of(name)


def counter_of(name: str) -> WorkerApi:
    if (own := os.environ.get("NIGHTDESK_AS")) and own != name:
        with open_gate().batch(roles.worker(own), "claim"):
            raise roles.Refused(f"NIGHTDESK_AS makes this worker {own}, so it cannot act as {name}")
    return WorkerApi(current_home(), name)


def show_taken(view: View, as_json: bool) -> None:
    if as_json:
        out_json(view)
    else:
        # Indented, so that no line of the entry's own can pass for the token's.
        contract, facts = view["verify"] and f"verify: {view['verify']}", view["facts"] and f"  {view['facts']}"
        parts = filter(None, [f"{view['id']}: {view['title']}", contract, facts, f"token: {view['token']}"])
        out("\n\n".join(part.replace("\n", "\n  ") for part in parts))
