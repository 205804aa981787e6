"""Signed links that expire."""

from brief.links import Links
from fleet import clock
from fleet.config.settings import Settings
from fleet.home import Home
from nightdesk.delivery import link_key

PARAMETER = "k"


def links(home: Home, settings: Settings, night: str) -> Links | None:
    """None where the config gives the page no address."""
    if not (url := settings.page.url):
        return None
    return Links(decide=link(home, settings, url), report=link(home, settings, url, f"reports/{night}"))


def link(home: Home, settings: Settings, url: str, path: str = "") -> str:
    expires = int(clock.now().timestamp() + clock.seconds(settings.page.link_lasts))
    return f"{url.rstrip('/')}/{path}?{PARAMETER}={link_key.ensure(home).token('link', expires)}"


def address(host: str, port: int) -> str:
    """Where this machine reaches a page that listens on `host`."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
