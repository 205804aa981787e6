"""Pings the config's `heartbeat` URL, so that a monitor notices a night that did not run.

It follows the convention of Healthchecks: the URL itself means success, and /start and /fail are appended to it.
"""

from typing import Literal
from urllib.parse import urlsplit

from fleet.errors import DeskError
from nightdesk.delivery import url_secrets

Signal = Literal["/start", "", "/fail"]
_TIMEOUT_S = 10
_NOT_HTTP = "this is not an address that starts with http:// or https://"


def url_for_signal(configured: str, signal: Signal = "") -> str:
    """Return the URL to request for this signal. Raises DeskError if the configured one cannot be used."""
    try:
        url = urlsplit(url_secrets.expand(configured))
    except ValueError:
        raise DeskError(_NOT_HTTP) from None
    if url.scheme not in ("http", "https") or not url.hostname:
        raise DeskError(_NOT_HTTP)
    if signal:
        url = url._replace(path=url.path.rstrip("/") + signal)
    return url.geturl()


def ping(configured: str | None, signal: Signal) -> str | None:
    """Send the signal, if a heartbeat is configured. Return why that failed, or None."""
    if not configured:
        return None
    import httpx  # slow to import

    try:
        with httpx.stream(
            "GET", url_for_signal(configured, signal), timeout=_TIMEOUT_S, follow_redirects=True
        ) as response:
            return None if response.is_success else url_secrets.describe_status(response.status_code)
    except DeskError as error:
        return str(error)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        # `describe_failure` goes by words in the text. This one is its last resort, "the connection failed".
        return url_secrets.describe_failure(f"{error} connection")
