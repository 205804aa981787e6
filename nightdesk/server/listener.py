"""The socket, and the HTTP server on it."""

import socket

import uvicorn
from starlette.types import ASGIApp

from fleet.errors import DeskError


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise DeskError(f"cannot listen on {host}, port {port}: {error.strerror}; see --host and --port") from None
    # asyncio does this only for sockets of its own making. Without it a body waits 40 ms for its headers' ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def build(app: ASGIApp) -> uvicorn.Server:
    """With no access log, since that would hold the links' tokens."""
    config = uvicorn.Config(app, access_log=False, log_level="warning", server_header=False, lifespan="off", ws="none")
    return uvicorn.Server(config)
