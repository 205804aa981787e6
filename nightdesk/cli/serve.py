"""The `serve` command."""

import re

import click

from fleet.config.settings import Settings
from fleet.errors import BadInput
from fleet.home import Home
from nightdesk.api import access
from nightdesk.cli.common import caller, command, existing_home, out, say
from nightdesk.delivery import link_key, links
from nightdesk.runtime import config
from nightdesk.runtime.services import listed_as_running


@command("serve")
@click.option("--host", metavar="H", help="The address to listen on. Default: page.host, which is loopback.")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), help="The port to listen on. Default: page.port.")
@click.option("--link", "only_link", is_flag=True, help="Print a fresh link, and do not serve.")
@click.option("--rotate-key", is_flag=True, help="Void all links and sessions, print a fresh link, and do not serve.")
def serve(host: str | None, port: int | None, only_link: bool, rotate_key: bool) -> None:
    """Serve the page for your phone, and the API for remote workers. It prints a link that opens the page."""
    home = existing_home()
    access.require(home, caller(), "decide")  # Whoever has a link can decide.
    if rotate_key:  # This comes before the config is read, so that a broken one cannot keep a leaked link alive.
        link_key.rotate(home)
        say("Every earlier link and session is void.")
    settings = config.load(home)
    host = host or settings.page.host
    if port is None:
        port = settings.page.port
    if not re.fullmatch(r"[\w.:%-]+", host):
        raise BadInput(f"{host!r} is no host's name or address")
    if only_link or rotate_key:
        _print_link(home, settings, links.local_url(host, port))
    else:
        _run_server(home, settings, host, port)


def _run_server(home: Home, settings: Settings, host: str, port: int) -> None:
    from nightdesk.server import app, listener  # The web libraries are slow to import, and a link needs none.

    application = app.build(home, settings.page.url)
    with listener.listen(host, port) as socket, listed_as_running(home, "serve"):
        bound_port = socket.getsockname()[1]  # Port 0 lets the system choose.
        address = links.local_url(host, bound_port)
        say(f"Listening on {address}. Whoever has this link can decide as you, for {settings.page.link_lasts}:")
        _print_link(home, settings, address)
        listener.build(application).run([socket])


def _print_link(home: Home, settings: Settings, local_address: str) -> None:
    out(links.signed_link(home, settings, settings.page.url or local_address))
