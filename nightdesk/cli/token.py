"""The `token` command."""

import click

from fleet.home import Home
from nightdesk.api import access, tokens
from nightdesk.cli.common import caller, command, existing_home, json_option, open_gate, out, out_json, say, table
from nightdesk.runtime import config


@command("token")
@click.argument("action", type=click.Choice(["issue", "revoke", "list"]))
@click.argument("name", required=False)
@json_option
def token(action: str, name: str | None, as_json: bool) -> None:
    """Issue, revoke or list the tokens of workers on other machines.

    A worker has one token, which is printed once. Issuing another voids the first.
    """
    needs_name = action != "list"
    has_name = name is not None
    if needs_name != has_name:
        raise click.UsageError("give `issue NAME`, `revoke NAME` or `list`")
    home = existing_home()
    access.require(home, caller(), f"{action} tokens")
    if name is None:
        _list_tokens(home, as_json)
    elif action == "revoke":
        _revoke_token(name, as_json)
    else:
        _issue_token(home, name, as_json)


def _list_tokens(home: Home, as_json: bool) -> None:
    grants = tokens.read_grants(home)
    if as_json:
        out_json([{"worker": name, "issued": grant.issued} for name, grant in grants.items()])
    elif grants:
        out(table([[name, f"issued {grant.issued:%Y-%m-%d}"] for name, grant in grants.items()]))
    else:
        say("No worker has a token.")


def _revoke_token(name: str, as_json: bool) -> None:
    tokens.revoke(open_gate(), name)
    say(f"The token of {name} is void.")
    if as_json:
        out_json({"worker": name})


def _issue_token(home: Home, name: str, as_json: bool) -> None:
    message = f"Give this to {name} as NIGHTDESK_TOKEN."
    if name in tokens.read_grants(home):
        message += " Its earlier token is void."
    worker = config.load(home).workers.get(name)
    if worker and worker.projects:
        message += f" It opens only {', '.join(worker.projects)}."
    else:
        message += f" It opens every project, until the config's workers.{name}.projects names some."
    secret = tokens.issue(open_gate(), name)
    say(message)
    if as_json:
        out_json({"worker": name, "token": secret})
    else:
        out(secret)
