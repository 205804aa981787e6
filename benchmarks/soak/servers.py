"""What the desk talks to on loopback: a wire to the forge that can be cut, and the owner's phone."""

import json
import math
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import TypeVar


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler: type[BaseRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.host = f"127.0.0.1:{self.server_address[1]}"


class Wire(_Server):
    """Passes `lasts` connections on to the forge, and cuts the rest.

    With `loses_request`, the forge goes down once it has opened a request, before its answer is through.
    """

    def __init__(self, port: int) -> None:
        super().__init__(_Relay)
        self.port = port
        self.requested = threading.Event()
        self.set()

    def set(self, lasts: float = math.inf, *, loses_request: bool = False) -> None:
        self.lasts, self.loses_request, self.was_cut = lasts, loses_request, False
        self.requested.clear()


class _Relay(BaseRequestHandler):
    server: Wire

    def handle(self) -> None:
        wire = self.server
        wire.lasts -= 1
        if wire.lasts < 0:
            wire.was_cut = True
            return
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", wire.port)) as forge:
            while data := (source := select.select([self.request, forge], [], [])[0][0]).recv(1 << 16):
                if source is forge and data.startswith(b"HTTP/1.1 201"):
                    wire.requested.set()
                    if wire.loses_request:
                        wire.lasts, wire.was_cut = 0, True
                        return
                (self.request if source is forge else forge).sendall(data)


class Phone(_Server):
    """Takes what Apprise sends to a `json://` address."""

    def __init__(self) -> None:
        super().__init__(_Ring)
        self.notes: list[str] = []


class _Ring(BaseHTTPRequestHandler):
    server: Phone

    def do_POST(self) -> None:
        with suppress(ValueError, ConnectionError):  # The night was killed as it spoke.
            self.server.notes.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
            self.send_response_only(200)
            self.end_headers()


_S = TypeVar("_S", bound=_Server)


@contextmanager
def serving(server: _S) -> Iterator[_S]:
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
