"""What the commands share: their common options, the home, the caller's role, and the two output streams.

Every command imports this module, so the gate, the HTTP client and rich are imported only where they are used.
"""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from fleet.errors import BadInput
from fleet.files import CONTROLS, printable
from fleet.home import Home

if TYPE_CHECKING:
    from gate.model.roles import Actor
    from gate.storage.batch import Gate
    from nightdesk.api.outbox import Outbox
    from nightdesk.server.remote.client import RemoteWorkerApi

# Where click's `Context.meta` keeps --home and --remote, which may come before or after the command's name.
HOME_KEY = "nightdesk.home"
REMOTE_KEY = "nightdesk.remote"


def _remember_home(ctx: click.Context, _: click.Parameter, folder: str | None) -> None:
    if folder:
        ctx.meta[HOME_KEY] = folder


home_option = click.option(
    "--home",
    metavar="DIR",
    expose_value=False,
    callback=_remember_home,
    help="The desk's folder. Default: $NIGHTDESK_HOME, else the platform's data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
version_option = click.option("--if-version", type=int, metavar="N", help="Refuse unless the entry is at this version.")
token_option = click.option("--token", metavar="T", help="The token that `claim` gave.")


def command(name: str, **context_settings: Any) -> Callable[[Callable[..., None]], click.Command]:
    """Return a decorator that makes a command, which also takes --home after its name.

    The command's summary is the first sentence of its docstring, whole. click's own would be cut short.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        first_line = (function.__doc__ or "").partition("\n")[0]
        summary = first_line.partition(". ")[0].rstrip(".") + "."
        return click.command(name, short_help=summary, context_settings=context_settings)(home_option(function))

    return decorate


def current_home() -> Home:
    """Return the home that the caller names, or the default one. It need not exist."""
    return Home.locate(click.get_current_context().meta.get(HOME_KEY))


def existing_home() -> Home:
    """Return the current home. Raises BadInput if there is no desk in it."""
    home = current_home()
    home.require()
    return home


def open_gate() -> "Gate":
    """Return the current home's gate, to hand to a function that takes one. Commands open no batch themselves."""
    from gate.storage.batch import Gate

    return Gate(existing_home())


def remote_url() -> str | None:
    """Return the address that --remote or NIGHTDESK_REMOTE gives, if either does."""
    return click.get_current_context().meta.get(REMOTE_KEY) or os.environ.get("NIGHTDESK_REMOTE") or None


def remote_api(worker_name: str | None = None) -> "RemoteWorkerApi | None":
    """Return a client for the remote desk that the caller names, or None if the desk is on this machine."""
    url = remote_url()
    if not url:
        return None
    if HOME_KEY in click.get_current_context().meta:
        raise BadInput("--home and --remote (or NIGHTDESK_REMOTE) name two desks: give one")
    from nightdesk.server.remote.client import connect

    return connect(url, worker_name or os.environ.get("NIGHTDESK_AS"))


def caller(token: str | None = None) -> "Actor":
    """Return who is calling: a worker if NIGHTDESK_AS is set or a token is given, and otherwise the owner."""
    from gate.model import roles

    name = os.environ.get("NIGHTDESK_AS")
    if name or token is not None:
        return roles.worker(name, token)
    return roles.OWNER


def outbox() -> "Outbox | None":
    """Return the outbox if the caller is a child, whose writes go there and not to the home."""
    path = os.environ.get("NIGHTDESK_OUTBOX")
    if not path:
        return None
    from nightdesk.api.outbox import Outbox

    return Outbox(Path(path))


def say(message: str) -> None:
    """Print a message on stderr.

    Lines after the first are indented, so that no title or file name in one message can pass for another message.
    """
    click.echo(re.sub(r"\n(?=\S)", "\n  ", printable(message)), err=True)


def out(text: str) -> None:
    """Print a command's result on stdout, with any control characters spelled out."""
    click.echo(printable(text))


def out_json(value: Any) -> None:
    """Print a value as one line of JSON. The controls that JSON leaves raw are escaped, since a terminal obeys them."""
    data = msgspec.json.encode(value)
    if not data.isascii() or b"\x7f" in data:
        data = re.sub(CONTROLS, lambda control: f"\\u{ord(control[0]):04x}", data.decode()).encode()
    click.echo(data)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Return rows as left-aligned columns, each cell on one line. No cell is cut or wrapped."""
    columns = [_on_one_line(column) for column in zip(*rows, strict=True)]
    padded = [_padded(column) for column in columns[:-1]]
    return "\n".join(["  ".join(row).rstrip() for row in zip(*padded, *columns[-1:], strict=True)])


def _on_one_line(cells: Sequence[str]) -> Sequence[str]:
    if "".join(cells).isprintable():
        return cells
    return [printable(" ".join(cell.split())) for cell in cells]


def _padded(cells: Sequence[str]) -> list[str]:
    """Return the cells, all as wide on a terminal as the widest. A Chinese character is two columns wide."""
    if "".join(cells).isascii():
        width = max(map(len, cells))
        return [cell.ljust(width) for cell in cells]
    from rich.cells import cell_len, set_cell_size

    distinct = set(cells)
    width = max(map(cell_len, distinct))
    padded = {cell: set_cell_size(cell, width) for cell in distinct}
    return [padded[cell] for cell in cells]
