"""The client of a remote desk. It has the verbs of `WorkerApi`, and sends each as a POST to `/v1/VERB`."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import httpx
import msgspec

from fleet import files
from fleet.errors import BadInput, DeskError
from fleet.hosts import is_loopback
from fleet.tls import ssl_context
from gate.model.roles import Refused
from nightdesk.api.views import JsonObject
from nightdesk.server.remote import LONGEST_WAIT_S, MAX_BUNDLE

if TYPE_CHECKING:
    from nightdesk.api.worker import Draft, WorkerApi

AnyWorkerApi: TypeAlias = "WorkerApi | RemoteWorkerApi"

_ERRORS_BY_STATUS: dict[int, type[DeskError]] = {400: BadInput, 401: Refused, 409: Refused, 413: BadInput}
_TIMEOUT_S = 120
_CONNECT_TIMEOUT_S = 10
_VISIBLE_ASCII = r"[!-~]+"


def parse_desk_url(text: str, *, plain: bool) -> httpx.URL:
    """Return the desk's root URL, given that or its MCP address. `plain` allows http to hosts other than loopback.

    No error message repeats the text, which may be the page's secret link.
    """
    try:
        url = httpx.URL(text.strip())
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise BadInput("--remote takes the desk's address, such as https://desk.example, with no login and no query")
    if url.scheme == "http" and not (plain or is_loopback(url.host)):
        raise BadInput(
            f"plain http would show the token to the network on its way to {url.host}: use https, "
            "or set NIGHTDESK_PLAIN_HTTP=1 on a network that you trust"
        )
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/mcp") + "/")


def connect(url: str, name: str | None = None) -> "RemoteWorkerApi":
    """Return a client for the desk at `url`, with the token in NIGHTDESK_TOKEN. Nothing is sent yet."""
    root = parse_desk_url(url, plain=os.environ.get("NIGHTDESK_PLAIN_HTTP") == "1")
    token = os.environ.get("NIGHTDESK_TOKEN", "").strip()
    if not re.fullmatch(_VISIBLE_ASCII, token):
        raise BadInput("--remote needs a token in NIGHTDESK_TOKEN: the owner makes one with `nightdesk token issue`")
    return RemoteWorkerApi(root, token, name)


class RemoteWorkerApi:
    """One worker at a remote desk. The bearer token says who calls; the desk only checks a `name` against it."""

    def __init__(self, root: httpx.URL, bearer_token: str, name: str | None = None) -> None:
        self._root = root
        self._name = name
        is_https = root.scheme == "https"
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {bearer_token}", "Content-Type": "application/json"},
            # No connection is kept, so none needs closing, and no write is lost to one that the desk has just closed.
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=is_https,  # A proxy would read a plain request's token.
            verify=is_https and ssl_context(),  # Loading the certificates is slow, and plain http has no use for them.
        )

    def list_entries(self, ready: bool = False, everything: bool = False, project: str | None = None) -> JsonObject:
        return self._call("list", ready=ready, all=everything, project=project)

    def show(self, id: str) -> JsonObject:
        return self._call("show", id=id)

    def add(self, drafts: "list[Draft]", places: Sequence[str] = ()) -> list[JsonObject]:
        """Add entries. The route takes no `places`, so an error names a draft by its number alone."""
        return list(self._call("add", entries=drafts)["entries"])

    def current_project(self) -> str:
        raise BadInput("a desk elsewhere does not know the current folder: pass --project")

    def inbox(self) -> list[JsonObject]:
        return list(self._call("inbox")["entries"])

    def claim(
        self, id: str | None = None, project: str | None = None, lease: str | None = None, if_version: int | None = None
    ) -> JsonObject:
        return self._call("claim", id=id, project=project, lease=lease, if_version=if_version)

    def accept(self, id: str | None = None, lease: str | None = None, if_version: int | None = None) -> JsonObject:
        return self._call("accept", id=id, lease=lease, if_version=if_version)

    def renew(self, id: str, token: str, lease: str | None = None, if_version: int | None = None) -> JsonObject:
        return self._call("renew", id=id, token=token, lease=lease, if_version=if_version)

    def release(self, id: str, token: str | None, if_version: int | None = None) -> JsonObject:
        return self._call("release", id=id, token=token or "", if_version=if_version)

    def finish(
        self, id: str, token: str, rev: str | None = None, bundle: Path | None = None, if_version: int | None = None
    ) -> JsonObject:
        upload = files.read_bytes(bundle, MAX_BUNDLE) if bundle else None
        return self._call("finish", id=id, token=token, rev=rev, bundle=upload, if_version=if_version)

    def note(self, id: str, token: str | None, text: str, if_version: int | None = None) -> JsonObject:
        return self._call("note", id=id, token=token or "", text=text, if_version=if_version)

    def propose(
        self, id: str, token: str | None, text: str, approval: bool = False, if_version: int | None = None
    ) -> JsonObject:
        return self._call("propose", id=id, token=token or "", text=text, approval=approval, if_version=if_version)

    def escalate(self, id: str, token: str | None, reason: str, if_version: int | None = None) -> JsonObject:
        return self._call("escalate", id=id, token=token or "", reason=reason, if_version=if_version)

    def wait_for_answer(self, id: str, seconds: float) -> JsonObject:
        """Wait for the answer to a request, in as many calls as the limit on one call's wait makes necessary."""
        deadline = time.monotonic() + seconds
        while True:
            started = time.monotonic()
            wait_s = min(max(deadline - started, 0), LONGEST_WAIT_S)
            entry = self._call("wait", id=id, seconds=wait_s)
            was_last_call = wait_s < LONGEST_WAIT_S
            was_answered = time.monotonic() - started < wait_s - 1  # The desk returns early only for an answer.
            if was_last_call or was_answered:
                return entry

    def reply(self, message: str, text: str, decline: bool = False) -> JsonObject:
        return self._call("reply", message=message, text=text, decline=decline)

    def attend(self, project: str, length: str) -> JsonObject:
        return self._call("attend", project=project, length=length)

    def _call(self, verb: str, **arguments: object) -> JsonObject:
        """Send a verb, and return the desk's answer, or raise the error that the desk raised."""
        response = self._post(verb, arguments)
        try:
            answer = msgspec.json.decode(response.content, type=JsonObject)
        except (msgspec.DecodeError, UnicodeDecodeError):
            answer = {}
        if answer and response.status_code == 200:
            return answer
        if "error" in answer:
            error_type = _ERRORS_BY_STATUS.get(response.status_code, DeskError)
            raise error_type(str(answer["error"]))
        raise DeskError(f"{self._root} answered with status {response.status_code}, and not as a desk does")

    def _post(self, verb: str, arguments: dict[str, object]) -> httpx.Response:
        """Send a request once. It is never repeated, since a write whose answer was lost may have been made."""
        read_timeout = None if verb == "finish" else _TIMEOUT_S  # Verifying takes as long as the project's tests.
        timeout = httpx.Timeout(_TIMEOUT_S, connect=_CONNECT_TIMEOUT_S, read=read_timeout)
        query = {"as": self._name} if self._name else {}
        with files.utf8_only():
            body = msgspec.json.encode({name: value for name, value in arguments.items() if value is not None})
            url = self._root.join(f"v1/{verb}").copy_merge_params(query)
        try:
            return self._http.post(url, content=body, timeout=timeout)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise DeskError(f"cannot reach the desk at {self._root}: {error}") from None
        except httpx.HTTPError as error:
            raise DeskError(f"the desk at {self._root} gave no answer, and may have done the {verb}: {error}") from None
