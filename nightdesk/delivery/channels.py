"""The channels that the note goes to: the Apprise URLs in the config's `notify`, each under a name with no secret."""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING, NamedTuple

from fleet.errors import DeskError
from nightdesk.delivery import url_secrets

if TYPE_CHECKING:
    from apprise import NotifyBase

_SCHEME = re.compile(r"\s*([a-zA-Z][a-zA-Z0-9]{0,19})://")
_NAMES_BY_SCHEME = {"mailto": "mail", "mailtos": "mail", "ntfys": "ntfy", "tgram": "Telegram", "pover": "Pushover"}


class NotifyChannel(NamedTuple):
    """One entry of `notify`. `name` is safe to show. `url` is as the config has it, with any ${VARIABLE} unexpanded."""

    name: str
    url: str

    def service(self) -> "NotifyBase":
        """Return the Apprise object that sends to this channel. Raises DeskError if the URL cannot be used."""
        from apprise import Apprise, AppriseAsset  # slow to import

        url = url_secrets.expand(self.url)
        asset = AppriseAsset(app_id="nightdesk", app_desc="nightdesk", image_url_mask="", image_url_logo="")
        # Apprise's mail plugin imports a module that Python has deprecated.
        with capture_apprise_log(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            service = Apprise.instantiate(url, asset=asset)
        if service is None:
            raise DeskError("this is not a URL that Apprise can use; one starts like ntfys:// or mailtos://")
        return service


def from_urls(notify: list[str]) -> list[NotifyChannel]:
    """Return a channel for each distinct URL, named like "mail", "mail 2" and "ntfy".

    Names come from the URLs as written, so that they are the same whether or not a variable is set.
    """
    seen: Counter[str] = Counter()
    channels = []
    for url in dict.fromkeys(notify):
        name = _base_name(url)
        seen[name] += 1
        numbered = name if seen[name] == 1 else f"{name} {seen[name]}"
        channels.append(NotifyChannel(numbered, url))
    return channels


def _base_name(url: str) -> str:
    """Name a channel after its URL's scheme, or after the variable that the URL starts with."""
    match = _SCHEME.match(url)
    if match:
        scheme = match[1].lower()
        return _NAMES_BY_SCHEME.get(scheme, scheme)
    variable = url_secrets.VARIABLE.match(url.strip())
    return variable[1] if variable else "channel"


@contextmanager
def capture_apprise_log() -> Iterator[list[logging.LogRecord]]:
    """Collect Apprise's log records, and let them go nowhere else.

    Apprise gives its reasons for a failure only to its log, and they may quote secrets.
    """
    logger = logging.getLogger("apprise")
    handler = BufferingHandler(10_000)
    old_level = logger.level
    old_propagate = logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)
        logger.setLevel(old_level)
        logger.propagate = old_propagate
