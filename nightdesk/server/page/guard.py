"""Who may use the page. A signed link starts a session, and a form must bring back the token that it was given."""

import secrets
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from fleet import clock
from fleet.errors import DeskError
from fleet.home import Home
from nightdesk.delivery import link_key, links
from nightdesk.server import incoming
from nightdesk.server.page import render
from nightdesk.server.page.forms import SentForm

MAX_BODY = 1_000_000

_SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": render.POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_COOKIE = "nightdesk"
_NO_LINK = (
    "This link has expired, or is not this desk's. Open the one in the latest note, or run `nightdesk serve --link`."
)
_PAGE_MARK = "~"  # In a form's token, it comes before the part that tells one rendered page from another.
_UNTYPED_FIELDS = ("id", "version", "shown", "along")


class SessionGuard:
    """Middleware that lets only requests with a session through, and adds the security headers to every response.

    It sets `key` and `root`, the path that links start with, in the request's state; and with a session, `form_token`.
    """

    def __init__(self, home: Home, url: str | None) -> None:
        self._home = home
        self._scheme = urlsplit(url or "").scheme
        self._prefix = incoming.path_prefix(url)

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        request.scope["path"] = incoming.without_prefix(request.scope["path"], self._prefix)
        request.state.root = quote(self._prefix)
        request.state.key = None
        response = await run_in_threadpool(self._check_session, request)
        if response is None:
            response = await call_next(request)
        elif response.status_code == 403 and request.method == "POST" and request.state.key:
            response = await _show_unsaved_form(request) or response
        for name, value in _SECURITY_HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _check_session(self, request: Request) -> Response | None:
        """Return None if the request may go on. Otherwise return a refusal, or for a link, the start of a session."""
        try:
            key = link_key.read(self._home)
        except (DeskError, OSError):
            return render.message("The page's key cannot be read: run `nightdesk serve --rotate-key`.", 503)
        if not key:
            return render.message(_NO_LINK, 403)
        request.state.key = key
        # An expiry is a Unix time, and 0 for a token that is missing, forged or out of date.
        session_expiry = key.expiry("session", request.cookies.get(_COOKIE, "")) or 0
        link_token = request.query_params.get(links.PARAMETER)
        if link_token is not None and request.method in ("GET", "HEAD"):
            link_expiry = key.expiry("link", link_token) or 0
            expiry = max(session_expiry, link_expiry)
            if expiry:
                return self._start_session(request, key.token("session", expiry), expiry)
        elif session_expiry:
            request.state.form_token = key.token("form", session_expiry) + _PAGE_MARK + secrets.token_hex(8)
            return None
        return render.message(_NO_LINK, 403)

    def _start_session(self, request: Request, session_token: str, expiry: int) -> Response:
        """Set the session's cookie, and redirect to the same page without the link's token in its address."""
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != links.PARAMETER])
        response = RedirectResponse(f"{address_of(request)}?{query}" if query else address_of(request), 303)
        response.set_cookie(
            _COOKIE,
            session_token,
            max_age=expiry - int(clock.now().timestamp()),
            path=request.state.root or "/",
            secure="https" in (self._scheme, request.scope["scheme"]),
            httponly=True,
            samesite="lax",  # Strict would be withheld after the redirect when the link is opened from another site.
        )
        return response


def address_of(request: Request) -> str:
    """Return the path of the request's page, as the browser must ask for it."""
    return f"{request.state.root}/{quote(request.scope['path'].lstrip('/'))}"


async def read_form(request: Request) -> SentForm:
    """Return a posted form. Raises HTTPException unless this page gave the form out."""
    form = await _parse_form(request)
    if not request.state.key.has_signed("form", form.token.partition(_PAGE_MARK)[0]):
        raise HTTPException(403, "That form is out of date, so nothing was changed. Load the page again.")
    return form


def has_expired(request: Request, form: SentForm) -> bool:
    """Whether the form was given out in a session that has ended since. It must not be acted on."""
    return not request.state.key.expiry("form", form.token.partition(_PAGE_MARK)[0])


async def _show_unsaved_form(request: Request) -> Response | None:
    """Return the page for a form that came without a session. It shows only what the form itself holds.

    A form that this page did not give out gets None. Over plain HTTP, nothing else tells another site's form from ours.
    """
    try:
        form = await read_form(request)
    except HTTPException:
        return None
    typed = {name: text for name, text in form.fields.items() if name.partition(":")[0] not in _UNTYPED_FIELDS}
    return render.page("expired", {"form": form, "typed": typed, "root": None}, 403)


async def _parse_form(request: Request) -> SentForm:
    if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        raise HTTPException(403, "That form came from another site, so nothing was changed.")
    body = await incoming.read_body(request, MAX_BODY)
    if body is None:
        raise HTTPException(413, f"That is more than the limit of {MAX_BODY:,} bytes, so nothing was changed.")
    try:
        pairs = parse_qsl(body.decode(), errors="strict")
    except UnicodeDecodeError:
        raise HTTPException(400, "That form is not UTF-8 text, so nothing was changed.") from None
    fields = {name: value.replace("\r\n", "\n") for name, value in pairs}
    token = fields.pop("token", "")
    return SentForm(token, fields)
