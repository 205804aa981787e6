"""Calls to a forge's JSON API. Whatever goes wrong becomes a short ForgeError without the token."""

import ssl
import time
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from http.client import responses
from typing import TypeVar

import httpx
import msgspec

from fleet.files import printable
from fleet.forges.interface import ForgeError
from fleet.forges.token import Token

TIMEOUT_S = 30
TRIES = 4
PAUSE_S = 1.0
MAX_WAIT_S = 60
MAX_PAGES = 200
MAX_CAUSE = 200

T = TypeVar("T")


class ApiRefusal(ForgeError):
    """A status that the caller asked to judge for itself."""

    def __init__(self, message: str, status: int, said: str) -> None:
        super().__init__(message)
        self.status = status
        self.said = said


class Api:
    def __init__(self, root: str, token: Token) -> None:
        self.root = root.rstrip("/")
        self._token = token
        self._host = httpx.URL(root).netloc.decode()

    def get(self, path: str, shape: type[T], **query: str) -> T:
        return self.read(self.call("GET", path, query=query), shape)

    def pages(self, path: str, shape: type[T], query: Mapping[str, str], *, linked: bool = True) -> Iterator[T]:
        """Ends where no next page is linked. Without `linked`, the caller stops at an empty page.

        Pages are asked for by number, since behind a proxy the links often name another host.
        """
        for page in range(1, MAX_PAGES + 1):
            answer = self.call("GET", path, query={**query, "page": str(page)})
            yield self.read(answer, shape)
            if linked and "next" not in answer.links:
                return
        raise ForgeError(f"{self._host} has more than {MAX_PAGES} pages of {path}")

    def read(self, answer: httpx.Response, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(answer.content, type=shape)
        except msgspec.ValidationError as error:
            raise ForgeError(f"{self._host} gave an answer that cannot be used: {self._short(str(error))}") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise ForgeError(f"{self._host} did not answer in JSON; check `api` under {self._token.where}") from None

    def call(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None = None,
        *,
        query: Mapping[str, str] | None = None,
        judged: Collection[int] = (),
    ) -> httpx.Response:
        """A successful answer. A status in `judged` raises Refused."""
        url = httpx.URL(self.root + path, params=query or None)
        waited = 0.0
        for tried in range(1, TRIES + 1):
            answer = self._follow(method, url, body)
            if not _is_limit(answer):
                break
            wait = _asked_wait(answer) or PAUSE_S * 2**tried
            waited += wait
            if tried == TRIES or waited > MAX_WAIT_S:
                raise ForgeError(f"{self._host} is limiting the rate of requests; try again later")
            time.sleep(wait)
        if answer.is_success:
            return answer
        status, said = answer.status_code, self._said(answer)
        message = f"{self._host} answered {status} to {method} {path}: {said}"
        if status in (401, 403, 404):
            message += f"; check that the token under {self._token.where} is valid and reaches this repository"
        raise ApiRefusal(message, status, said) if status in judged else ForgeError(message)

    def _follow(self, method: str, url: httpx.URL, body: Mapping[str, object] | None) -> httpx.Response:
        """A renamed repository redirects. The token goes along only to the same scheme, host and port."""
        for _ in range(TRIES):
            answer = self._send(method, url, body)
            if answer.next_request is None:
                return answer
            moved = answer.next_request.url
            if (moved.scheme, moved.netloc) != (url.scheme, url.netloc):
                elsewhere = self._short(f"{moved.scheme}://{moved.netloc.decode()}")
                raise ForgeError(
                    f"{self._host} redirects to {elsewhere}, where the token is not sent; "
                    f"mend the remote's address, or `api` under {self._token.where}"
                )
            url = moved
        raise ForgeError(f"{self._host} redirects without end")

    def _send(self, method: str, url: httpx.URL, body: Mapping[str, object] | None) -> httpx.Response:
        headers = {
            "Authorization": f"Bearer {self._token.value()}",
            "Accept": "application/json",
            "User-Agent": "nightdesk",
        }
        try:
            return httpx.request(method, url, json=body, headers=headers, timeout=TIMEOUT_S, verify=_trust())
        except httpx.TimeoutException:
            raise ForgeError(f"{self._host} gave no answer in {TIMEOUT_S} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise ForgeError(f"cannot reach {self._host}: {self._short(str(error) or type(error).__name__)}") from None

    def _said(self, answer: httpx.Response) -> str:
        try:
            said = "; ".join(_messages(answer.json()))
        except ValueError:
            said = ""
        return self._short(said) or responses.get(answer.status_code, "no reason given")

    def _short(self, text: str) -> str:
        text = printable(" ".join(text.replace(self._token.value(), "***").split()))
        return text if len(text) <= MAX_CAUSE else text[:MAX_CAUSE] + "..."


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _is_limit(answer: httpx.Response) -> bool:
    if answer.status_code != 403:
        return answer.status_code == 429
    spent = answer.headers.get("x-ratelimit-remaining") == "0"
    return spent or "retry-after" in answer.headers or "rate limit" in answer.text.lower()


def _asked_wait(answer: httpx.Response) -> float | None:
    after, reset = answer.headers.get("retry-after", ""), answer.headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return max(float(after), PAUSE_S)
    if reset.isdecimal() and answer.headers.get("x-ratelimit-remaining") == "0":
        return max(float(reset) - time.time(), PAUSE_S)
    return None


def _messages(said: object) -> Iterator[str]:
    """The words of an error, which the forges nest in strings, lists and objects."""
    if isinstance(said, str) and said:
        yield said
    elif isinstance(said, list):
        for item in said:
            yield from _messages(item)
    elif isinstance(said, dict):
        if "field" in said and not said.get("message"):
            yield f"{said['field']} is {said.get('code', 'invalid')}"
        for key in ("message", "errors", "error", "error_description"):
            if isinstance(by_field := said.get(key), dict):
                yield from (f"{field} {words}" for field in by_field for words in _messages(by_field[field]))
            else:
                yield from _messages(said.get(key))
