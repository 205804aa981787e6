"""What the commands share: the home, the caller's role, and the two output streams."""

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
    from nightdesk.server.remote.client import RemoteWorkerApi


def _remember_home(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    if value:
        ctx.meta["nightdesk.home"] = value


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


def command(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """A command that also takes --home after its name."""

    def make(function: Callable[..., None]) -> click.Command:
        summary = (function.__doc__ or "").partition("\n")[0].partition(". ")[0].rstrip(".")
        return click.command(name, short_help=summary and f"{summary}.")(home_option(function))  # or click cuts it

    return make


def current_home() -> Home:
    return Home.locate(click.get_current_context().meta.get("nightdesk.home"))


def open_gate() -> "Gate":
    from gate.storage.batch import Gate

    home = current_home()
    home.require()
    return Gate(home)


def remote_url() -> str | None:
    return click.get_current_context().meta.get("nightdesk.remote") or os.environ.get("NIGHTDESK_REMOTE") or None


def remote_counter(name: str | None = None) -> "RemoteWorkerApi | None":
    """The desk elsewhere, where the caller names one."""
    if not (url := remote_url()):
        return None
    if "nightdesk.home" in click.get_current_context().meta:
        raise BadInput("--home and --remote (or NIGHTDESK_REMOTE) name two desks: give one")
    from nightdesk.server.remote.client import connect

    return connect(url, name or os.environ.get("NIGHTDESK_AS"))


def require_project(name: str | None) -> None:
    """A mistyped --project must not pass for an empty queue."""
    from nightdesk.runtime import config

    if name is not None:
        config.load(current_home()).project(name)


def caller(token: str | None = None) -> "Actor":
    """The role comes from how the caller arrived."""
    from gate.model import roles

    name = os.environ.get("NIGHTDESK_AS")
    return roles.worker(name, token) if name or token is not None else roles.OWNER


def outbox() -> Path | None:
    """Set inside a child, whose writes go there and not to the home."""
    path = os.environ.get("NIGHTDESK_OUTBOX")
    return Path(path) if path else None


def say(message: str) -> None:
    """Lines after the first are indented, so that no title or file name in a message can pass for another."""
    click.echo(re.sub(r"\n(?=\S)", "\n  ", printable(message)), err=True)


def out(text: str) -> None:
    click.echo(printable(text))


def out_json(value: Any) -> None:
    data = msgspec.json.encode(value)
    if not data.isascii() or b"\x7f" in data:  # JSON leaves some controls raw, and a terminal obeys them.
        data = re.sub(CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", data.decode()).encode()
    click.echo(data)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Left-aligned columns, each cell on one line."""
    columns = [_on_one_line(column) for column in zip(*rows, strict=True)]
    layout = "  ".join([*(f"%-{max(map(len, column))}s" for column in columns[:-1]), "%s"])
    return "\n".join([(layout % row).rstrip() for row in zip(*columns, strict=True)])


def _on_one_line(cells: Sequence[str]) -> Sequence[str]:
    return cells if "".join(cells).isprintable() else [" ".join(cell.split()) for cell in cells]
