"""Waiting for the network after a machine wakes. Only hosts that the config names are asked."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress

from fleet.config.settings import Settings
from fleet.forges.address import parse
from fleet.forges.interface import ForgeError

PATIENCE_S = 60.0
_STEP_S = 2.0


def wait(settings: Settings, stopped: Callable[[], object]) -> bool:
    """Whether one of them answered in time, or there is none to ask."""
    places, deadline = _places(settings), time.monotonic() + PATIENCE_S
    while places:
        for place in places:
            if stopped() or time.monotonic() > deadline:
                return False
            with suppress(OSError, UnicodeError), socket.create_connection(place, _STEP_S):
                return True
        time.sleep(min(_STEP_S, PATIENCE_S / 10))
    return True


def _places(settings: Settings) -> list[tuple[str, int]]:
    """`notify` is left out: in many of its URLs a token stands where the host would."""
    addresses = [
        *(project.url for project in settings.projects),
        *(pack.url for pack in settings.packs),
        *(forge.api or f"https://{host}" for host, forge in settings.forges.items()),
        settings.heartbeat,
    ]
    places = []
    for address in addresses:
        with suppress(ForgeError):
            if address and (found := parse(address)) and "$" not in found.host:
                places.append((found.host.strip("[]"), int(found.keys[0].rpartition(":")[2])))
    return list(dict.fromkeys(places))
