"""`serve`."""

import re

import click

from fleet.errors import BadInput
from nightdesk.cli.common import caller, command, open_gate, out, say
from nightdesk.delivery import link_key, links
from nightdesk.runtime import config


@command("serve")
@click.option("--host", metavar="H", help="The address to listen on. Default: page.host, which is loopback.")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), help="The port to listen on. Default: page.port.")
@click.option("--link", "only_link", is_flag=True, help="Print a fresh link, and do not serve.")
@click.option("--rotate-key", is_flag=True, help="Void all links and sessions, print a fresh link, and do not serve.")
def serve(host: str | None, port: int | None, only_link: bool, rotate_key: bool) -> None:
    """Serve the phone page and the remote gate, and print a link that opens the page."""
    home = open_gate().home
    caller().require("decide")
    if rotate_key:  # before the config is read, so that a broken one cannot keep a leaked link alive
        link_key.rotate(home)
        say("Every earlier link and session is void.")
    settings = config.load(home)
    host, port = host or settings.page.host, settings.page.port if port is None else port
    if not re.fullmatch(r"[\w.:%-]+", host):
        raise BadInput(f"{host!r} is no host's name or address")
    if only_link or rotate_key:
        out(links.link(home, settings, settings.page.url or links.address(host, port)))
        return
    from nightdesk.runtime.services import registered
    from nightdesk.server import app, listener

    site = app.build(home, settings.page.url)
    with listener.listen(host, port) as socket, registered(home, "serve"):
        address = links.address(host, socket.getsockname()[1])
        say(f"Listening on {address}. Whoever has this link can decide as you, for {settings.page.link_lasts}:")
        out(links.link(home, settings, settings.page.url or address))
        listener.build(site).run([socket])
