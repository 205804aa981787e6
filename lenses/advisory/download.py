"""Downloading an advisory archive, unless the server says that it is the one that was downloaded last."""

import time
from typing import IO

from lenses.advisory.index import NoDatabase

_READ_TIMEOUT_S = 30
_DOWNLOAD_TIMEOUT_S = 1800
_MAX_DOWNLOAD_BYTES = 4 << 30
_NOT_MODIFIED = 304
# The header of a request that sends each header of the last response back.
_CONDITION_FOR = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

Conditions = dict[str, str]  # The headers that ask for an archive only if it has changed.


def download(url: str, into: IO[bytes], conditions: Conditions) -> Conditions | None:
    """Write the archive, and return the conditions for the next request. None if it has not changed."""
    import httpx  # Slow to import, and needed once a day at most.

    from fleet.tls import ssl_context

    deadline = time.monotonic() + _DOWNLOAD_TIMEOUT_S
    try:
        with httpx.stream(
            "GET", url, headers=conditions, timeout=_READ_TIMEOUT_S, follow_redirects=True, verify=ssl_context()
        ) as response:
            if conditions and response.status_code == _NOT_MODIFIED:
                return None
            if not response.is_success:
                raise NoDatabase(f"the server answered {response.status_code}")
            for chunk in response.iter_bytes():
                into.write(chunk)
                if into.tell() > _MAX_DOWNLOAD_BYTES or time.monotonic() > deadline:
                    raise NoDatabase("the download does not end")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NoDatabase(f"the download broke off: {str(error) or type(error).__name__}") from None
    values = {condition: response.headers.get(name, "") for name, condition in _CONDITION_FOR.items()}
    return {condition: value for condition, value in values.items() if value and value.isascii()}
