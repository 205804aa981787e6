"""Waits for the network after the machine wakes. Only hosts that the night would use are contacted."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fleet.config.settings import Project, Settings
from fleet.errors import DeskError
from fleet.forges import ssh_alias
from fleet.forges.address import parse
from fleet.forges.interface import ForgeError
from fleet.git.clone import Clone
from nightdesk.delivery.channel_hosts import server_url

TIMEOUT_S = 60.0
_CONNECT_TIMEOUT_S = 2.0
_RETRY_PAUSE_S = 2.0


def wait(settings: Settings, stopped: Callable[[], object]) -> bool:
    """Wait until one of the config's hosts accepts a connection. Return False on a timeout, or once `stopped()`.

    If the config names no host, return True at once.
    """
    endpoints = _endpoints(settings)
    if not endpoints:
        return True
    deadline = time.monotonic() + TIMEOUT_S
    while True:
        for endpoint in endpoints:
            if stopped() or time.monotonic() > deadline:
                return False
            with suppress(OSError, UnicodeError), socket.create_connection(endpoint, _CONNECT_TIMEOUT_S):
                return True
        time.sleep(min(_RETRY_PAUSE_S, TIMEOUT_S / 10))


def _endpoints(settings: Settings) -> list[tuple[str, int]]:
    """Return each host and port that the config names, or that a project pushes to, once."""
    urls = [
        *(project.url for project in settings.projects),
        *(pack.url for pack in settings.packs),
        *(forge.api or f"https://{host}" for host, forge in settings.forges.items()),
        settings.heartbeat,
        *map(server_url, settings.notify),
        *map(_clones_remote, filter(settings.pushes, settings.projects)),
    ]
    endpoints = [_endpoint(url) for url in urls if url]
    return list(dict.fromkeys(endpoint for endpoint in endpoints if endpoint))


def _clones_remote(project: Project) -> str | None:
    with suppress(DeskError):
        return Clone(Path(project.path)).fetch_address(project.remote) if project.path else None
    return None


def _endpoint(url: str) -> tuple[str, int] | None:
    """Return the URL's host and port. None for a local path, a malformed URL, or a host that holds a variable."""
    try:
        written = parse(url)
        address = ssh_alias.resolve(written) if written else None
    except ForgeError:
        return None
    if not address or "$" in address.host:
        return None
    host_and_port = address.keys[0]
    return address.host.strip("[]"), int(host_and_port.rpartition(":")[2])
