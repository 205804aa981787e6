import json
import socket
import subprocess
import threading
import uuid
from contextlib import suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from aiosmtpd.controller import Controller

from nightdesk.delivery import sending
from tests.desk import wait_for
from tests.tools import need


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(sending, "RETRY_PAUSES_S", (0, 0))


@pytest.fixture(scope="session")
def ntfy_server(tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("ntfy"), f"127.0.0.1:{free_port()}"
    (folder / "server.yml").write_text(f"listen-http: {address}\nvisitor-request-limit-burst: 10000\n")
    command = [need("ntfy"), "serve", "--config", folder / "server.yml"]
    with (
        subprocess.Popen(command, env={"HOME": str(folder)}, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://{address}", trust_env=False) as client,
    ):

        def is_up():
            with suppress(httpx.TransportError):
                return client.get("/v1/health").is_success

        try:
            wait_for(is_up)
            yield client
        finally:
            server.kill()


class Topic:
    def __init__(self, client):
        self.client, self.name = client, uuid.uuid4().hex
        self.url = f"ntfy://127.0.0.1:{client.base_url.port}/{self.name}?mode=private"

    def messages(self):
        return list(map(json.loads, self.client.get(f"/{self.name}/json?poll=1").text.splitlines()))


@pytest.fixture
def phone(ntfy_server):
    """A topic of its own on a real ntfy."""
    return Topic(ntfy_server)


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def inbox():
    """What a real SMTP server has taken."""
    inbox, port = Inbox(), free_port()
    inbox.url = f"mailto://127.0.0.1:{port}?from=desk@example.invalid&to=owner@example.invalid"
    server = Controller(inbox, hostname="127.0.0.1", port=port, server_hostname="localhost")
    server.start()
    yield inbox
    server.stop()


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.server.bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.end_headers()
        self.wfile.write(b"ok")

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def web():
    """A server that records requests. It answers with `statuses`, and then with 200."""
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.paths, server.bodies, server.statuses = [], [], []
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def desk(desk):
    """With no project, a night takes no time."""
    desk.configure(projects=[])
    return desk
