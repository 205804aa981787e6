"""Pings by the Healthchecks convention: the URL itself for success, with /start or /fail for the others."""

from typing import Literal
from urllib.parse import urlsplit

from fleet.errors import DeskError
from nightdesk.delivery import secrets

Signal = Literal["/start", "", "/fail"]
_SECONDS = 10


def address(written: str, signal: Signal = "") -> str:
    try:
        url = urlsplit(secrets.expand(written))
    except ValueError:
        url = urlsplit("")
    if url.scheme not in ("http", "https") or not url.hostname:
        raise DeskError("this is not an address that starts with http:// or https://")
    return url._replace(path=url.path.rstrip("/") + signal if signal else url.path).geturl()


def ping(written: str | None, signal: Signal) -> str | None:
    """Why it failed, if it did."""
    if not written:
        return None
    import httpx

    try:
        with httpx.stream("GET", address(written, signal), timeout=_SECONDS, follow_redirects=True) as response:
            return None if response.is_success else secrets.answered(response.status_code)
    except DeskError as error:
        return str(error)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        return secrets.cause(f"{error} connection")
