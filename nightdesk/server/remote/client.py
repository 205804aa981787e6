"""A `Counter` at a desk elsewhere."""

import ipaddress
import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import httpx
import msgspec

from fleet import files
from fleet.errors import BadInput, DeskError
from gate.model.roles import Refused
from nightdesk.server.remote import LONGEST_WAIT_S, MAX_BUNDLE

if TYPE_CHECKING:
    from gate.verbs.adding import Draft
    from nightdesk.api.worker import WorkerApi

View = dict[str, Any]
AnyCounter: TypeAlias = "WorkerApi | RemoteWorkerApi"

_ERRORS: dict[int, type[DeskError]] = {400: BadInput, 401: Refused, 409: Refused, 413: BadInput}
_PATIENCE_S = 120


def address(text: str, *, plain: bool) -> httpx.URL:
    """The desk's root, from that or from its MCP address. No message repeats the text, which may be the page's link."""
    try:
        url = httpx.URL(text.strip())
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise BadInput("--remote takes the desk's address, such as https://desk.example, with no login and no query")
    if url.scheme == "http" and not (plain or _is_loopback(url.host)):
        raise BadInput(
            f"plain http would show the token to the network on its way to {url.host}: use https, "
            "or set NIGHTDESK_PLAIN_HTTP=1 on a network that you trust"
        )
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/mcp") + "/")


def connect(url: str, name: str | None = None) -> "RemoteWorkerApi":
    root = address(url, plain=os.environ.get("NIGHTDESK_PLAIN_HTTP") == "1")
    if not re.fullmatch(r"[!-~]+", token := os.environ.get("NIGHTDESK_TOKEN", "").strip()):
        raise BadInput("--remote needs a token in NIGHTDESK_TOKEN: the owner makes one with `nightdesk token issue`")
    return RemoteWorkerApi(root, token, name)


class RemoteWorkerApi:
    """The token says who calls. A `name` is only checked against it."""

    def __init__(self, root: httpx.URL, token: str, name: str | None = None) -> None:
        self._root, self._name = root, name
        # No connection is kept, so none needs closing, and no write is lost to one that the desk has just closed.
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=root.scheme == "https",  # A proxy would read a plain request's token.
            verify=root.scheme == "https",  # Loading the certificates is slow, and plain http has no use for them.
        )

    def listed(self, ready: bool = False, everything: bool = False, project: str | None = None) -> View:
        return self._call("list", ready=ready, all=everything, project=project)

    def show(self, id: str) -> View:
        return self._call("show", id=id)

    def inbox(self) -> list[View]:
        return list(self._call("inbox")["entries"])

    def claim(
        self, id: str | None = None, project: str | None = None, lease: str | None = None, if_version: int | None = None
    ) -> View:
        return self._call("claim", id=id, project=project, lease=lease, if_version=if_version)

    def accept(self, id: str | None = None, lease: str | None = None, if_version: int | None = None) -> View:
        return self._call("accept", id=id, lease=lease, if_version=if_version)

    def renew(self, id: str, token: str, lease: str | None = None, if_version: int | None = None) -> View:
        return self._call("renew", id=id, token=token, lease=lease, if_version=if_version)

    def release(self, id: str, token: str, if_version: int | None = None) -> View:
        return self._call("release", id=id, token=token, if_version=if_version)

    def finish(
        self, id: str, token: str, rev: str | None = None, bundle: Path | None = None, if_version: int | None = None
    ) -> View:
        upload = files.read_bytes(bundle, MAX_BUNDLE) if bundle else None
        return self._call("finish", id=id, token=token, rev=rev, bundle=upload, if_version=if_version)

    def note(self, id: str, token: str, text: str, if_version: int | None = None) -> View:
        return self._call("note", id=id, token=token, text=text, if_version=if_version)

    def propose(self, id: str, token: str, text: str, approval: bool = False, if_version: int | None = None) -> View:
        return self._call("propose", id=id, token=token, text=text, approval=approval, if_version=if_version)

    def escalate(self, id: str, token: str, reason: str, if_version: int | None = None) -> View:
        return self._call("escalate", id=id, token=token, reason=reason, if_version=if_version)

    def add(self, drafts: "list[Draft]") -> list[View]:
        return list(self._call("add", entries=drafts)["entries"])

    def answer(self, id: str, seconds: float) -> View:
        deadline = time.monotonic() + seconds
        while True:
            started = time.monotonic()
            turn = min(max(deadline - started, 0), LONGEST_WAIT_S)
            view = self._call("wait", id=id, seconds=turn)
            if turn < LONGEST_WAIT_S or time.monotonic() - started < turn - 1:
                return view

    def reply(self, message: str, text: str, decline: bool = False) -> View:
        return self._call("reply", message=message, text=text, decline=decline)

    def attend(self, project: str, length: str) -> View:
        return self._call("attend", project=project, length=length)

    def _call(self, verb: str, **arguments: object) -> View:
        """Never repeated: a write whose answer was lost may have been made."""
        timeout = httpx.Timeout(_PATIENCE_S, connect=10, read=None if verb == "finish" else _PATIENCE_S)
        try:
            with files.utf8_only():
                body = msgspec.json.encode({key: value for key, value in arguments.items() if value is not None})
                url = self._root.join(f"v1/{verb}").copy_merge_params({"as": self._name} if self._name else {})
            response = self._http.post(url, content=body, timeout=timeout)
            view = msgspec.json.decode(response.content, type=View)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise DeskError(f"cannot reach the desk at {self._root}: {error}") from None
        except httpx.HTTPError as error:
            raise DeskError(f"the desk at {self._root} gave no answer, and may have done the {verb}: {error}") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            view = {}
        if view and response.status_code == 200:
            return view
        if "error" in view:
            raise _ERRORS.get(response.status_code, DeskError)(str(view["error"]))
        raise DeskError(f"{self._root} answered with status {response.status_code}, and not as a desk does")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
