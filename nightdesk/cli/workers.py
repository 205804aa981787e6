"""What the workers' commands share."""

import os

import click

from fleet import clock
from gate import roles
from nightdesk.cli.common import current_home, open_gate, out, out_json
from nightdesk.counter import Counter, View


def duration(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value is not None:
        clock.seconds(value)
    return value


as_option = click.option(
    "--as", "name", metavar="NAME", envvar="NIGHTDESK_AS", required=True, help="The worker's name."
)
lease_option = click.option(
    "--lease", metavar="D", callback=duration, help="Let the lease run out after this long, such as 2h."
)


def counter_of(name: str) -> Counter:
    if (own := os.environ.get("NIGHTDESK_AS")) and own != name:
        with open_gate().batch(roles.worker(own), "claim"):
            raise roles.Refused(f"NIGHTDESK_AS makes this worker {own}, so it cannot act as {name}")
    return Counter(current_home(), name)


def show_taken(view: View, as_json: bool) -> None:
    if as_json:
        out_json(view)
    else:
        contract = f"verify: {view['verify']}" if view["verify"] else ""
        out(
            "\n\n".join(
                filter(None, [f"{view['id']}: {view['title']}", contract, view["facts"], f"token: {view['token']}"])
            )
        )
