"""Signed links to the phone page, which expire after the config's `page.link_lasts`."""

from brief.links import Links
from fleet import clock
from fleet.config.settings import Settings
from fleet.home import Home
from nightdesk.delivery import link_key

PARAMETER = "k"  # the query parameter that carries the token

_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def note_links(home: Home, settings: Settings, night: str) -> Links | None:
    """Return the links for a night's note, or None if the config gives the page no address."""
    url = settings.page.url
    if not url:
        return None
    return Links(decide=signed_link(home, settings, url), report=signed_link(home, settings, url, f"reports/{night}"))


def signed_link(home: Home, settings: Settings, url: str, path: str = "") -> str:
    """Return a signed link to `path` on the page that is served at `url`."""
    expires = int(clock.now().timestamp() + clock.seconds(settings.page.link_lasts))
    token = link_key.read_or_create(home).token("link", expires)
    return f"{url.rstrip('/')}/{path}?{PARAMETER}={token}"


def local_url(host: str, port: int) -> str:
    """Return the URL at which this machine reaches a page that listens on `host`."""
    host = _LOOPBACK_FOR_WILDCARD.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
