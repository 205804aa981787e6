"""The entries of `notify`, each under a name that holds no secret."""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING, NamedTuple

from fleet.errors import DeskError
from nightdesk.delivery import secrets

if TYPE_CHECKING:
    from apprise import NotifyBase

_SCHEME = re.compile(r"\s*([a-zA-Z][a-zA-Z0-9]{0,19})://")
_NAMES = {"mailto": "mail", "mailtos": "mail", "ntfys": "ntfy", "tgram": "Telegram", "pover": "Pushover"}


class Channel(NamedTuple):
    name: str
    written: str

    def service(self) -> "NotifyBase":
        from apprise import Apprise, AppriseAsset

        url = secrets.expand(self.written)
        asset = AppriseAsset(app_id="nightdesk", app_desc="nightdesk", image_url_mask="", image_url_logo="")
        # Its mail plugin imports a module that Python has deprecated.
        with overheard(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            service = Apprise.instantiate(url, asset=asset)
        if service is None:
            raise DeskError("this is not a URL that Apprise can use; one starts like ntfys:// or mailtos://")
        return service


def named(notify: list[str]) -> list[Channel]:
    """Names come from the URLs as written, so that they are the same whether or not a variable is set."""
    seen: Counter[str] = Counter()
    channels = []
    for written in dict.fromkeys(notify):
        name = _name(written)
        seen[name] += 1
        channels.append(Channel(name if seen[name] == 1 else f"{name} {seen[name]}", written))
    return channels


def _name(written: str) -> str:
    if scheme := _SCHEME.match(written):
        return _NAMES.get(scheme[1].lower(), scheme[1].lower())
    variable = secrets.VARIABLE.match(written.strip())
    return variable[1] if variable else "channel"


@contextmanager
def overheard() -> Iterator[list[logging.LogRecord]]:
    """Apprise gives its reasons only to its log, which must go nowhere else."""
    logger, handler = logging.getLogger("apprise"), BufferingHandler(10_000)
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
