"""A forge's API on loopback: what the stand-ins for GitHub and GitLab share."""

import json
import re
import secrets
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from fleet import forges
from fleet.config import settings

TOKEN = "made-up-token"


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict


@dataclass
class Stored:
    number: int
    branch: str
    base: str
    title: str
    body: str
    fork: bool = False
    state: str = "open"
    method: str | None = None


class Server:
    """`script` holds answers, as (status, body, headers), that come before the API's own."""

    kind = root = name = ""
    remote_suffix = ".git"
    routes = ()

    def __init__(self):
        self.calls, self.script, self.requests, self.ci = [], [], [], []
        self.heads, self.conflicts, self.settings = {}, set(), {}
        self.before = lambda call: None

    def connect(self, **section):
        section = {"kind": self.kind, "token_command": f"echo {TOKEN}"} | section
        return forges.connect(self.remote, {self.host: settings.ForgeSettings(**section)})

    @property
    def remote(self):
        return f"http://{self.host}/{self.name}{self.remote_suffix}"

    def push(self, branch, conflict=False):
        self.heads[branch] = secrets.token_hex(20)
        if conflict:
            self.conflicts.add(branch)
        return self.heads[branch]

    def add(self, branch, base="main", title="Theirs", body="", **more):
        self.requests.append(Stored(len(self.requests) + 1, branch, base, title, body, **more))
        return self.requests[-1]

    def texts(self):
        return [(request.title, request.body) for request in self.requests]

    def has_open(self, branch, base):
        return any((r.branch, r.base, r.state, r.fork) == (branch, base, "open", False) for r in self.requests)

    def page(self, call, items, wrap=lambda items: items):
        size, page = min(int(call.query.get("per_page", 20)), 100), int(call.query.get("page", 1))
        link = f'<http://{self.host}{call.path}?{urlencode(call.query | {"page": page + 1})}>; rel="next"'
        return 200, wrap(items[(page - 1) * size : page * size]), {"Link": link} if page * size < len(items) else {}

    def answer(self, call):
        self.calls.append(call)
        if early := (self.script.pop(0) if self.script else self.before(call)):
            return early
        if call.headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        for method, pattern, handler in self.routes:
            if method == call.method and (found := re.fullmatch(self.root + pattern, call.path)):
                named = found.groupdict()
                if number := int(named.pop("number", 0)):
                    if number > len(self.requests):
                        break
                    named["request"] = self.requests[number - 1]
                return handler(self, call, **named)
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, url.path, dict(parse_qsl(url.query)), dict(self.headers), json.loads(sent or "{}"))
        status, body, *headers = self.server.forge.answer(call)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in dict(*headers, **{"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = _serve

    def log_message(self, *args):
        pass


@contextmanager
def serving(forge):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.forge, forge.host = forge, f"127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        try:
            yield forge
        finally:
            server.shutdown()
            thread.join()
