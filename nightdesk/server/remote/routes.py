"""The remote gate: `/mcp` and `/v1/VERB`, for whoever has a worker's token. All other paths are the page's."""

from functools import partial
from importlib.util import find_spec

import anyio
import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from fleet.bugs import explain_with_hint
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from gate.model import roles
from gate.model.roles import Actor, Refused
from nightdesk.api import tokens
from nightdesk.api.remote_worker import TokenApi
from nightdesk.server import incoming
from nightdesk.server.remote import MAX_BUNDLE, NEEDS_SDK, calls

MAX_BODY = 4 << 20
_MAX_FINISH_BODY = MAX_BUNDLE * 4 // 3 + MAX_BODY  # A bundle comes as base64.
_THREADS = 200  # These are apart from the page's threads, so that workers who wait cannot lock the owner out.
_NO_TOKEN = "the desk knows no such token: its owner makes one with `nightdesk token issue NAME`"


class _HttpRefusal(DeskError):
    """A request that is refused before it reaches a verb, with the HTTP status and headers to answer it."""

    def __init__(self, status: int, reason: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.headers = headers


class RemoteGate:
    """An ASGI application that answers workers' requests, and passes all others on to the page."""

    def __init__(self, home: Home, url: str | None, page: ASGIApp) -> None:
        self._home = home
        self._page = page
        self._prefix = incoming.path_prefix(url)
        self._threads = anyio.CapacityLimiter(_THREADS)
        self._tools = None
        if find_spec("mcp"):  # The MCP SDK is an extra.
            from nightdesk.server.remote import tools

            self._tools = tools

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = incoming.without_prefix(scope["path"], self._prefix)
        is_mcp = path in ("/mcp", "/mcp/")
        if not is_mcp and not path.startswith("/v1/"):
            await self._page(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            worker = await anyio.to_thread.run_sync(self._authenticate, request)
            if is_mcp:
                respond = self._mcp_app(worker)
            else:
                respond = await self._run_verb(request, worker, path.removeprefix("/v1/"))
        except ClientDisconnect:
            return
        except Exception as error:
            respond = self._error_response(error)
        await respond(scope, receive, send)

    def _authenticate(self, request: Request) -> Actor:
        """Return the worker whose bearer token the request has."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        name = tokens.find_worker(self._home, token.strip()) if scheme.lower() == "bearer" else None
        if not name:
            raise _HttpRefusal(401, _NO_TOKEN, {"WWW-Authenticate": "Bearer"})
        claimed_name = request.query_params.get("as", name)
        if claimed_name != name:
            raise Refused(f"the token makes this worker {name}, so it cannot act as {claimed_name}")
        return roles.worker(name)._replace(remote=True)

    def _mcp_app(self, worker: Actor) -> ASGIApp:
        """Return an application that answers one MCP request as this worker."""
        if not self._tools:
            raise _HttpRefusal(501, NEEDS_SDK)
        make_api = partial(TokenApi, self._home, worker)
        server = self._tools.build_server(calls.TOOLS, make_api, self._home, threads=self._threads)
        return partial(self._tools.serve_request, server)

    async def _run_verb(self, request: Request, worker: Actor, verb: str) -> Response:
        if request.method != "POST":
            raise _HttpRefusal(405, "a verb is sent with POST", {"Allow": "POST"})
        limit = _MAX_FINISH_BODY if verb == "finish" else MAX_BODY
        body = await incoming.read_body(request, limit)
        if body is None:
            raise _HttpRefusal(413, f"the request is larger than the desk's limit of {limit:,} bytes")

        def run() -> Response:
            call = calls.parse(calls.ROUTES, verb, body or b"{}")
            return _json_response(call.answer(TokenApi(self._home, worker)))

        return await anyio.to_thread.run_sync(run, limiter=self._threads)

    def _error_response(self, error: Exception) -> Response:
        content = {"error": explain_with_hint(error, self._home)}
        if isinstance(error, _HttpRefusal):
            return _json_response(content, error.status, error.headers)
        if isinstance(error, Refused):
            return _json_response(content, 409)
        if isinstance(error, BadInput):
            return _json_response(content, 400)
        return _json_response(content, 500)


def _json_response(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    all_headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **(headers or {})}
    return Response(msgspec.json.encode(content), status, headers=all_headers, media_type="application/json")
