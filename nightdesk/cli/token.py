"""`token`."""

import click

from gate.model.roles import Refused
from nightdesk.cli.common import caller, command, json_option, open_gate, out, out_json, say, table
from nightdesk.server.remote import tokens


@command("token")
@click.argument("action", type=click.Choice(["issue", "revoke", "list"]))
@click.argument("name", required=False)
@json_option
def token(action: str, name: str | None, as_json: bool) -> None:
    """Issue, revoke or list the tokens of workers on other machines.

    A worker has one token, which is printed once. Issuing another voids the first.
    """
    if (action == "list") != (name is None):
        raise click.UsageError("give `issue NAME`, `revoke NAME` or `list`")
    gate = open_gate()
    with gate.batch(actor := caller(), "token"):
        if actor.role != "owner":
            raise Refused(f"only the owner may {action} tokens, and {actor.name} is a worker")
        grants = tokens.grants(gate.home)
    if name is None:
        _list(grants, as_json)
    elif action == "revoke":
        tokens.revoke(gate, name)
        say(f"The token of {name} is void.")
        if as_json:
            out_json({"worker": name})
    else:
        secret = tokens.issue(gate, name)
        say(f"Give this to {name} as NIGHTDESK_TOKEN." + (" Its earlier token is void." if name in grants else ""))
        if as_json:
            out_json({"worker": name, "token": secret})
        else:
            out(secret)


def _list(grants: dict[str, tokens.Grant], as_json: bool) -> None:
    if as_json:
        out_json([{"worker": name, "issued": grant.issued} for name, grant in grants.items()])
    elif grants:
        out(table([[name, f"issued {grant.issued:%Y-%m-%d}"] for name, grant in grants.items()]))
    else:
        say("No worker has a token.")
