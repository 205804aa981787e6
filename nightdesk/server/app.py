"""The web application: the page's routes, behind those for remote workers.

Each form posts to its own page. The browser is then redirected to that page, which shows what came of the form.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from fleet.bugs import explain
from fleet.errors import DeskError
from fleet.home import Home
from nightdesk.runtime import config
from nightdesk.server.page import answering, board, entry, guard, nights, proposals, render, rules, running, sitting
from nightdesk.server.page.forms import FormFields, FormResult, PageNotFound, PageRequest
from nightdesk.server.page.submissions import FormHandler, Submissions
from nightdesk.server.remote.routes import RemoteGate

# A view returns its template's variables, or the bytes of a saved report.
PageView = Callable[[PageRequest], dict[str, Any] | bytes]

_PATIENCE_SECONDS = 4.0  # A form that takes longer gets a page that says so, and looks again.


def build(home: Home, url: str | None) -> ASGIApp:
    """Return the application for a home. `url` is the address that the desk is published under, if it has one."""
    pages = _Pages(home)
    page_app = Starlette(
        routes=[
            pages.route("/", "sitting", sitting.view, answering.handle_form),
            pages.route("/groups/{subject:path}", "group", sitting.view_rest, answering.handle_form),
            pages.route("/board", "board", board.view),
            pages.route("/proposals", "proposals", proposals.view, proposals.handle_form),
            pages.route("/chores", "chores", running.view_chores, running.run_chore),
            pages.route("/findings", "findings", running.view_findings, running.add_finding),
            pages.route("/tries", "tries", running.view_tries, running.try_entry),
            pages.route("/entries/{subject}", "entry", entry.view, answering.handle_form),
            pages.route("/changes/{subject:path}", "file", entry.view_file),
            pages.route("/reports", "reports", nights.view),
            pages.route("/reports/{subject}", "report", nights.view_report),
            pages.route("/rules", "rules", rules.view, rules.handle_form),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.SessionGuard(home, url))],
        exception_handlers={HTTPException: _error_page, ClientDisconnect: lambda *_: Response(status_code=400)},
    )
    page_app.router.redirect_slashes = False  # It would redirect without the path that the desk is published under.
    return RemoteGate(home, url, page_app)


class _Pages:
    """Makes routes of views and form handlers."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._submissions = Submissions(home)

    def route(self, path: str, template: str, view: PageView, handle_form: FormHandler | None = None) -> Route:
        async def endpoint(request: Request) -> Response:
            if handle_form and request.method == "POST":
                form = await guard.read_form(request)
                handler = _hand_back if guard.has_expired(request, form) else handle_form
                address = guard.address_of(request)
                key = await run_in_threadpool(self._submissions.start, address, form, handler)
                query = urlencode({**request.query_params, "after": key})  # A list keeps its search and its page.
                return RedirectResponse(f"{address}?{query}", 303)
            return await run_in_threadpool(self._render, request, template, view)

        return Route(path, endpoint, methods=["GET", "POST"] if handle_form else ["GET"])

    def _render(self, request: Request, template: str, view: PageView) -> Response:
        root = request.state.root
        result = self._submissions.wait_for(request.query_params.get("after", ""), _PATIENCE_SECONDS)
        if result is None:
            return render.page("working", {"root": root, "tab": template})
        try:
            result = answering.as_it_stands(self._home, result)
            subject = request.path_params.get("subject", "")
            content = view(PageRequest(self._home, subject, result, request.query_params))
            if isinstance(content, bytes):
                return render.report(content, root)
            common = {"root": root, "tab": template, "token": request.state.form_token, "result": result}
            forms = {"used_forms": self._submissions.used_forms(), "overdue": self._submissions.overdue()}
            return render.page(template, common | forms | self._config_variables() | content)
        except Exception as error:
            status = 404 if isinstance(error, PageNotFound) else 500
            return render.message(explain(error, self._home), status, root)

    def _config_variables(self) -> dict[str, Any]:
        """Return the projects' names. A broken config is shown on every page, and stops only what needs it."""
        try:
            return {"projects": [project.name for project in config.load(self._home).projects]}
        except DeskError as error:
            return {"projects": [], "config_fault": str(error)}


def _hand_back(_home: Home, form: FormFields) -> FormResult:
    """Handle a form of an expired link by filling it in again."""
    problem = "That form's link had expired, so nothing was saved. Look it over, and send it again."
    return FormResult(problems=(problem,), kept=form)


def _error_page(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    text = "There is no such page." if error.status_code == 404 else error.detail
    response = render.message(text, error.status_code, request.state.root)
    response.headers.update(error.headers or {})
    return response
