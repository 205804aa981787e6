"""Pings the config's `heartbeat` URL, so that a monitor notices a night that did not run.

It follows the convention of Healthchecks: the URL itself means success, and /start and /fail are appended to it.
"""

from typing import Literal
from urllib.parse import urlsplit

from fleet.errors import DeskError
from nightdesk.delivery import url_secrets

Signal = Literal["/start", "", "/fail"]
_TIMEOUT_S = 10
_BODY_BYTES = 64
# Healthchecks answers these with the status 200.
_IGNORED = {
    b"OK (not found)": "the monitor knows no check at this address",
    b"OK (rate limited)": "the monitor ignored it, as one of too many",
}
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

    from fleet.tls import ssl_context

    try:
        with httpx.stream(
            "GET", url_for_signal(configured, signal), timeout=_TIMEOUT_S, follow_redirects=True, verify=ssl_context()
        ) as response:
            if not response.is_success:
                return url_secrets.describe_status(response.status_code)
            start_of_body = next(response.iter_bytes(_BODY_BYTES), b"")
            return _IGNORED.get(start_of_body.strip())
    except DeskError as error:
        return str(error)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
        # `describe_failure` goes by words in the text. This one is its last resort, "the connection failed".
        return url_secrets.describe_failure(f"{error} connection")
