"""Calls to a forge's JSON API. Whatever goes wrong becomes a short ForgeError without the token."""

import time
from collections.abc import Collection, Iterator, Mapping
from http.client import responses
from typing import TypeVar

import httpx
import msgspec

from fleet.files import printable
from fleet.forges.interface import ForgeError
from fleet.forges.token import ForgeToken
from fleet.tls import ssl_context

TIMEOUT_S = 30
TRIES = 4  # of a call that is rate-limited
PAUSE_S = 1.0  # the shortest wait between them
MAX_WAIT_S = 60  # all those waits together
MAX_REDIRECTS = 3
MAX_PAGES = 200
MAX_LOG_BYTES = 1 << 20  # kept of a log's end
MAX_CAUSE = 200  # characters of the forge's own words in an error

T = TypeVar("T")
Body = Mapping[str, object] | None


class ApiRefusal(ForgeError):
    """The forge answered with a status that the caller handles itself. `reason` is the forge's own message."""

    def __init__(self, message: str, status: int, reason: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason


class ForgeApi:
    """An HTTP client for one forge. Paths are relative to `root`, and a `shape` is the type that JSON is decoded to."""

    def __init__(self, root: str, token: ForgeToken) -> None:
        self.root = root.rstrip("/")
        self._token = token
        self._host = httpx.URL(root).netloc.decode()

    def get(self, path: str, shape: type[T], **query: str) -> T:
        return self.decode(self.call("GET", path, query=query), shape)

    def pages(
        self,
        path: str,
        shape: type[T],
        query: Mapping[str, str],
        *,
        linked: bool = True,
        refusals: Collection[int] = (),
    ) -> Iterator[T]:
        """Yield each page of a list, until one links to no next page. Without `linked`, the caller must stop.

        Pages are asked for by number, since behind a proxy the links often name another host.
        """
        for page in range(1, MAX_PAGES + 1):
            response = self.call("GET", path, query={**query, "page": str(page)}, refusals=refusals)
            yield self.decode(response, shape)
            if linked and "next" not in response.links:
                return
        raise ForgeError(f"{self._host} has more than {MAX_PAGES} pages of {path}")

    def read_end(self, path: str) -> str:
        """Return the end of a text of any length. A redirect may lead to a store of files, which gets no token."""
        headers = {"Authorization": f"Bearer {self._token.value()}", "User-Agent": "nightdesk"}
        end = b""
        try:
            with httpx.stream(  # httpx drops the header when a redirect leaves the origin.
                "GET",
                self.root + path,
                headers=headers,
                follow_redirects=True,
                timeout=TIMEOUT_S,
                verify=ssl_context(),
            ) as response:
                for chunk in response.raise_for_status().iter_bytes(MAX_LOG_BYTES):
                    end = (end + chunk)[-MAX_LOG_BYTES:]
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            raise ForgeError(f"{self._host} did not give {path}: {type(error).__name__}") from None
        return end.decode(errors="replace").replace(self._token.value(), "***")

    def decode(self, response: httpx.Response, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=shape)
        except msgspec.ValidationError as error:
            cause = self._clean_cause(str(error))
            raise ForgeError(f"{self._host} gave an answer that cannot be used: {cause}") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise ForgeError(f"{self._host} did not answer in JSON; check `api` under {self._token.where}") from None

    def call(
        self,
        method: str,
        path: str,
        body: Body = None,
        *,
        query: Mapping[str, str] | None = None,
        refusals: Collection[int] = (),
    ) -> httpx.Response:
        """Return a successful response. A status in `refusals` raises ApiRefusal, and any other failure ForgeError."""
        url = httpx.URL(self.root + path, params=query or None)
        response = self._send_within_rate_limit(method, url, body)
        if response.is_success:
            return response
        status = response.status_code
        reason = self._reason_of(response)
        message = f"{self._host} answered {status} to {method} {path}: {reason}"
        if status in (401, 403, 404):
            message += f"; check that the token under {self._token.where} is valid and reaches this repository"
        if status in refusals:
            raise ApiRefusal(message, status, reason)
        raise ForgeError(message)

    def _send_within_rate_limit(self, method: str, url: httpx.URL, body: Body) -> httpx.Response:
        """Send a request, and again after a wait while the forge says that there are too many."""
        waited = 0.0
        for tried in range(1, TRIES + 1):
            response = self._send_following_redirects(method, url, body)
            if not _is_rate_limited(response):
                return response
            wait = _requested_wait(response) or PAUSE_S * 2**tried
            waited += wait
            if tried == TRIES or waited > MAX_WAIT_S:
                break
            time.sleep(wait)
        raise ForgeError(f"{self._host} is limiting the rate of requests; try again later")

    def _send_following_redirects(self, method: str, url: httpx.URL, body: Body) -> httpx.Response:
        """Send a request, and follow a renamed repository. The token goes only to the same scheme, host and port."""
        for _ in range(1 + MAX_REDIRECTS):
            response = self._send(method, url, body)
            if response.next_request is None:
                return response
            moved = response.next_request.url
            if (moved.scheme, moved.netloc) != (url.scheme, url.netloc):
                elsewhere = self._clean_cause(f"{moved.scheme}://{moved.netloc.decode()}")
                raise ForgeError(
                    f"{self._host} redirects to {elsewhere}, where the token is not sent; "
                    f"mend the remote's address, or `api` under {self._token.where}"
                )
            url = moved
        raise ForgeError(f"{self._host} redirects without end")

    def _send(self, method: str, url: httpx.URL, body: Body) -> httpx.Response:
        headers = {
            "Authorization": f"Bearer {self._token.value()}",
            "Accept": "application/json",
            "User-Agent": "nightdesk",
        }
        try:
            return httpx.request(method, url, json=body, headers=headers, timeout=TIMEOUT_S, verify=ssl_context())
        except httpx.TimeoutException:
            raise ForgeError(f"{self._host} gave no answer in {TIMEOUT_S} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            cause = self._clean_cause(str(error) or type(error).__name__)
            raise ForgeError(f"cannot reach {self._host}: {cause}") from None

    def _reason_of(self, response: httpx.Response) -> str:
        """Return the forge's own words for a failure, or else the name of its status."""
        try:
            reason = "; ".join(_error_messages(response.json()))
        except ValueError:
            reason = ""
        return self._clean_cause(reason) or responses.get(response.status_code, "no reason given")

    def _clean_cause(self, text: str) -> str:
        """Return outside text as one short, printable line without the token."""
        masked = text.replace(self._token.value(), "***")
        line = printable(" ".join(masked.split()))
        return line if len(line) <= MAX_CAUSE else line[:MAX_CAUSE] + "..."


def _is_rate_limited(response: httpx.Response) -> bool:
    if response.status_code == 403:  # GitHub uses it both for a rate limit and for a lack of rights.
        return _is_quota_spent(response) or "retry-after" in response.headers or "rate limit" in response.text.lower()
    return response.status_code == 429


def _is_quota_spent(response: httpx.Response) -> bool:
    remaining: str | None = response.headers.get("x-ratelimit-remaining")
    return remaining == "0"


def _requested_wait(response: httpx.Response) -> float | None:
    """Return the seconds that the forge asks to be left alone for, or None if it does not say."""
    retry_after = response.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return max(float(retry_after), PAUSE_S)
    reset_at = response.headers.get("x-ratelimit-reset", "")
    if reset_at.isdecimal() and _is_quota_spent(response):
        return max(float(reset_at) - time.time(), PAUSE_S)
    return None


def _error_messages(error: object) -> Iterator[str]:
    """Yield the messages in an error's JSON, which the forges nest in strings, lists and objects."""
    if isinstance(error, str) and error:
        yield error
    elif isinstance(error, list):
        for item in error:
            yield from _error_messages(item)
    elif isinstance(error, dict):
        if "field" in error and not error.get("message"):
            yield f"{error['field']} is {error.get('code', 'invalid')}"
        for key in ("message", "errors", "error", "error_description"):
            inner = error.get(key)
            if isinstance(inner, dict):
                for field, field_errors in inner.items():
                    yield from (f"{field} {message}" for message in _error_messages(field_errors))
            else:
                yield from _error_messages(inner)
