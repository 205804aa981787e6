"""The remote gate: `/mcp` and `/v1/VERB`, for whoever bears a worker's token. All other paths are the page's."""

from functools import partial
from importlib.util import find_spec

import anyio
import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from fleet.bugs import explain
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from gate.model.roles import Refused
from nightdesk.api.worker import WorkerApi
from nightdesk.server import incoming
from nightdesk.server.remote import MAX_BUNDLE, NEEDS_SDK, calls, tokens

MAX_BODY = 4 << 20
_MAX_UPLOAD = MAX_BUNDLE * 4 // 3 + MAX_BODY
_THREADS = 200  # apart from the page's, so that workers who wait cannot lock the owner out
_NO_TOKEN = "the desk knows no such token: its owner makes one with `nightdesk token issue NAME`"


class _TurnedAway(DeskError):
    def __init__(self, status: int, reason: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(reason)
        self.status, self.headers = status, headers


class RemoteGate:
    def __init__(self, home: Home, url: str | None, page: ASGIApp) -> None:
        self._home, self._page = home, page
        self._prefix = incoming.prefix_of(url)
        self._threads = anyio.CapacityLimiter(_THREADS)
        self._tools = None
        if find_spec("mcp"):
            from nightdesk.server.remote import tools

            self._tools = tools

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = incoming.route(scope["path"], self._prefix)
        if path not in ("/mcp", "/mcp/") and not path.startswith("/v1/"):
            return await self._page(scope, receive, send)
        request = Request(scope, receive)
        try:
            worker = await anyio.to_thread.run_sync(self._identify, request)
            app = await self._verb(request, worker, path[4:]) if path.startswith("/v1/") else self._mcp(worker)
        except ClientDisconnect:
            return None
        except Exception as error:
            app = self._failure(error)
        return await app(scope, receive, send)

    def _identify(self, request: Request) -> str:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if not (worker := scheme.lower() == "bearer" and tokens.bearer(self._home, token.strip())):
            raise _TurnedAway(401, _NO_TOKEN, {"WWW-Authenticate": "Bearer"})
        if (claimed := request.query_params.get("as", worker)) != worker:
            raise Refused(f"the token makes this worker {worker}, so it cannot act as {claimed}")
        return worker

    def _mcp(self, worker: str) -> ASGIApp:
        if not self._tools:
            raise _TurnedAway(501, NEEDS_SDK)
        counter = partial(WorkerApi, self._home, worker, remote=True)
        return partial(self._tools.serve_request, self._tools.build(calls.TOOLS, counter, self._home, self._threads))

    async def _verb(self, request: Request, worker: str, verb: str) -> Response:
        if request.method != "POST":
            raise _TurnedAway(405, "a verb is sent with POST", {"Allow": "POST"})
        limit = _MAX_UPLOAD if verb == "finish" else MAX_BODY
        if (body := await incoming.body(request, limit)) is None:
            raise _TurnedAway(413, f"the request is larger than the desk's limit of {limit:,} bytes")

        def run() -> Response:
            call = calls.read(calls.ROUTES, verb, body or b"{}")
            return _json(call.run(WorkerApi(self._home, worker, remote=True)))

        return await anyio.to_thread.run_sync(run, limiter=self._threads)

    def _failure(self, error: Exception) -> Response:
        said = {"error": explain(error, self._home)}
        if isinstance(error, _TurnedAway):
            return _json(said, error.status, error.headers)
        return _json(said, 409 if isinstance(error, Refused) else 400 if isinstance(error, BadInput) else 500)


def _json(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **(headers or {})}
    return Response(msgspec.json.encode(value), status, headers, "application/json")
