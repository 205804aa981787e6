"""The socket, and the HTTP server on it."""

import socket

import uvicorn
from starlette.types import ASGIApp

from fleet.errors import DeskError


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise DeskError(f"cannot listen on {host}, port {port}: {error.strerror}; see --host and --port") from None


def build(app: ASGIApp) -> uvicorn.Server:
    """With no access log, since that would hold the links' tokens."""
    config = uvicorn.Config(app, access_log=False, log_level="warning", server_header=False, lifespan="off", ws="none")
    return uvicorn.Server(config)
