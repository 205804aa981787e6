"""The listening socket, and the HTTP server on it."""

import socket

import uvicorn
from starlette.types import ASGIApp

from fleet.errors import DeskError


def listen(host: str, port: int) -> socket.socket:
    """Return a socket that listens on the address. Raises DeskError if it cannot."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise DeskError(f"cannot listen on {host}, port {port}: {error.strerror}; see --host and --port") from None
    # asyncio sets this only on sockets of its own making. Without it a body waits 40 ms for its headers' ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def build(app: ASGIApp) -> uvicorn.Server:
    """Return a server for the application. It keeps no access log, since that would hold the links' tokens."""
    config = uvicorn.Config(app, access_log=False, log_level="warning", server_header=False, lifespan="off", ws="none")
    return uvicorn.Server(config)
