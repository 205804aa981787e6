"""What every request passes: the link or its session, the form's token, and the headers of the answer."""

from urllib.parse import parse_qsl, quote, urlsplit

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
from nightdesk.server.page.visit import Form

MAX_BODY = 1_000_000

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": render.POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_COOKIE = "nightdesk"
_NO_LINK = "This page opens from a link that has not expired. Use the latest note's, or run `nightdesk serve --link`."


class Guard:
    def __init__(self, home: Home, url: str | None) -> None:
        self._home = home
        self._scheme = urlsplit(url or "").scheme
        self._prefix = incoming.prefix_of(url)

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        request.scope["path"] = incoming.route(request.scope["path"], self._prefix)
        request.state.root = quote(self._prefix)
        response = await run_in_threadpool(self._stop, request) or await call_next(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _stop(self, request: Request) -> Response | None:
        """The answer to a request that goes no further: it has no session, or is about to get one."""
        try:
            signer = link_key.read(self._home)
        except (DeskError, OSError):
            return render.message("The page's key cannot be read: run `nightdesk serve --rotate-key`.", 503)
        if not signer:
            return render.message(_NO_LINK, 403)
        session = signer.expiry("session", request.cookies.get(_COOKIE, "")) or 0
        token = request.query_params.get(links.PARAMETER)
        if token is not None and request.method in ("GET", "HEAD"):
            if expires := max(session, signer.expiry("link", token) or 0):
                return self._admit(request, signer.token("session", expires), expires)
        elif session:
            request.state.key, request.state.form_token = signer, signer.token("form", session)
            return None
        return render.message(_NO_LINK, 403)

    def _admit(self, request: Request, session: str, expires: int) -> Response:
        response = RedirectResponse(f"{request.state.root}/{quote(request.scope['path'].lstrip('/'))}", 303)
        response.set_cookie(
            _COOKIE,
            session,
            max_age=expires - int(clock.now().timestamp()),
            path=request.state.root or "/",
            secure="https" in (self._scheme, request.scope["scheme"]),
            httponly=True,
            samesite="lax",  # Strict would be withheld after the redirect when the link is opened from another site.
        )
        return response


async def form(request: Request) -> Form:
    """The fields of a form that this page gave out."""
    if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        raise HTTPException(403, "That form came from another site, so nothing was changed.")
    if (body := await incoming.body(request, MAX_BODY)) is None:
        raise HTTPException(413, f"That is more than the limit of {MAX_BODY:,} bytes, so nothing was changed.")
    try:
        pairs = parse_qsl(body.decode(), errors="strict")
    except UnicodeDecodeError:
        raise HTTPException(400, "That form is not UTF-8 text, so nothing was changed.") from None
    fields = {name: value.replace("\r\n", "\n") for name, value in pairs}
    if not request.state.key.expiry("form", fields.pop("token", "")):
        raise HTTPException(403, "That form is out of date, so nothing was changed. Load the page again.")
    return fields
