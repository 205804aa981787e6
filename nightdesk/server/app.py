"""The routes. Each form posts to its own page, which then shows what came of it."""

import secrets
from collections.abc import Callable
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from fleet.bugs import explain
from fleet.errors import DeskError
from fleet.home import Home
from gate.storage.batch import Gate
from nightdesk.runtime import config
from nightdesk.server.page import guard, proposals, reading, render, sitting
from nightdesk.server.page.visit import Form, Missing, Outcome, Visit
from nightdesk.server.remote.routes import RemoteGate

View = Callable[[Visit], dict[str, Any] | bytes]
Action = Callable[[Gate, Form], Outcome]

_OUTCOMES_KEPT = 20


def build(home: Home, url: str | None) -> ASGIApp:
    site = _Site(home)
    app = Starlette(
        routes=[
            site.route("/", "sitting", sitting.view, sitting.act),
            site.route("/board", "board", reading.board),
            site.route("/proposals", "proposals", proposals.view, proposals.act),
            site.route("/entries/{subject}", "entry", reading.entry),
            site.route("/reports", "reports", reading.reports),
            site.route("/reports/{subject}", "report", reading.report),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.Guard(home, url))],
        exception_handlers={HTTPException: _turn_away, ClientDisconnect: lambda *_: Response(status_code=400)},
    )
    app.router.redirect_slashes = False  # It would redirect without the prefix.
    return RemoteGate(home, url, app)


class _Site:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._outcomes: dict[str, Outcome] = {}

    def route(self, path: str, name: str, view: View, action: Action | None = None) -> Route:
        async def endpoint(request: Request) -> Response:
            if action and request.method == "POST":
                outcome = await run_in_threadpool(self._act, action, await guard.form(request))
                return RedirectResponse(f"{request.state.root}{path}?after={self._remember(outcome)}", 303)
            return await run_in_threadpool(self._show, request, name, view)

        return Route(path, endpoint, methods=["GET", "POST"] if action else ["GET"])

    def _act(self, action: Action, form: Form) -> Outcome:
        try:
            return action(Gate(self._home), form)
        except Exception as error:
            return Outcome(problems=(f"That did not work: {explain(error, self._home)}",), kept=form)

    def _remember(self, outcome: Outcome) -> str:
        self._outcomes[name := secrets.token_hex(4)] = outcome
        if len(self._outcomes) > _OUTCOMES_KEPT:
            del self._outcomes[next(iter(self._outcomes))]
        return name

    def _show(self, request: Request, name: str, view: View) -> Response:
        outcome = self._outcomes.get(request.query_params.get("after", ""), Outcome())
        root = request.state.root
        try:
            shown = view(Visit(Gate(self._home), request.path_params.get("subject", ""), outcome))
            if isinstance(shown, bytes):
                return HTMLResponse(shown, headers={"Content-Security-Policy": render.REPORT_POLICY})
            frame = {"root": root, "tab": name, "token": request.state.form_token, "outcome": outcome}
            return render.page(name, frame | self._config() | shown)
        except Exception as error:
            return render.message(explain(error, self._home), 404 if isinstance(error, Missing) else 500, root)

    def _config(self) -> dict[str, Any]:
        """A broken config is told on every page, and stops only what needs it."""
        try:
            return {"projects": [project.name for project in config.load(self._home).projects]}
        except DeskError as error:
            return {"projects": [], "config_fault": str(error)}


def _turn_away(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    text = "There is no such page." if error.status_code == 404 else error.detail
    response = render.message(text, error.status_code, request.state.root)
    response.headers.update(error.headers or {})
    return response
