"""The part of `Forge` that is the same on every forge. A subclass adds one forge's endpoints and JSON shapes."""

import os
import re
import time
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Iterable
from typing import ClassVar
from urllib.parse import quote

from msgspec import Struct

from fleet.forges.address import RemoteAddress
from fleet.forges.api import ApiRefusal, ForgeApi
from fleet.forges.feedback.interface import FeedbackApi
from fleet.forges.interface import Checks, ForgeError, NotMerged, Request
from fleet.forges.token import ForgeToken

MERGE_PAUSES_S = (0.25, 0.5, 1, 2, 4)
_WORST_FIRST: tuple[Checks, ...] = ("failed", "pending", "passed")
_DRAFT_PREFIX = re.compile(r"((draft|wip):|\[(draft|wip)\]|\(draft\))\s*", re.IGNORECASE)


class _Titled(Struct):
    title: str


class NotMergedYet(NotMerged):
    """The forge may still be working out whether the request can merge, so asking again may succeed."""


class Adapter(ABC):
    """The base of every forge. `Forge` describes its public methods, and a subclass writes the abstract ones."""

    git_user: ClassVar[str]  # the user name that goes with the token when git logs in over http(s)

    def __init__(self, remote: RemoteAddress, api_root: str | None, token: ForgeToken) -> None:
        if len(remote.parts) < 2:
            raise ForgeError(f"the remote at {remote.place} does not name an owner and a repository")
        self.remote = remote
        self.fork: RemoteAddress | None = None  # where branches are pushed, if that is another repository
        self.api = ForgeApi(api_root or self._default_api_root(), token)
        self._token = token

    def git_environment(self) -> dict[str, str]:
        addresses = [address for address in (self.remote, self.fork) if address and address.is_http]
        if not (addresses and self._token.configured):
            return {}
        settings = [each for address in addresses for each in self._git_settings(f"{address.site}/{address.path}")]
        users_count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)  # The user's own come first, and stay.
        environment = {"GIT_CONFIG_COUNT": str(users_count + len(settings))}
        for index, (key, value) in enumerate(settings, start=users_count):
            environment[f"GIT_CONFIG_KEY_{index}"] = key
            environment[f"GIT_CONFIG_VALUE_{index}"] = value
        return environment

    def missing_scope(self) -> str | None:
        return None

    def open(self, branch: str, base: str, title: str, body: str) -> Request:
        existing = self.find(branch, base)
        if existing:
            return existing
        try:
            return self._create(branch, base, title, body)
        except ApiRefusal as refusal:
            opened_meanwhile = self.find(branch, base)
            if opened_meanwhile:
                return opened_meanwhile
            raise ForgeError(str(refusal)) from None

    def find(self, branch: str, base: str) -> Request | None:
        requests = self._list_requests(branch, base)
        return max(requests, key=lambda request: (request.state == "open", request.number), default=None)

    def checks(self, commit: str, number: int | None = None) -> Checks:
        results = set(self._list_check_results(commit))
        if number:
            results.add(self._check_result_of_request(number, commit))
        for result in _WORST_FIRST:
            if result in results:
                return result
        return "none"

    def merge(self, number: int, commit: str, last_look: Callable[[], None] = lambda: None) -> None:
        for pause in MERGE_PAUSES_S:
            try:
                return self._merge_if_open(number, commit, last_look)
            except NotMergedYet:
                time.sleep(pause)
        return self._merge_if_open(number, commit, last_look)

    def read_log(self, path: str) -> str:
        return self.api.read_end(path)

    def close(self, number: int) -> None:
        if self.request(number).state == "open":
            self._close(number)

    def _merge_if_open(self, number: int, commit: str, last_look: Callable[[], None]) -> None:
        """Merge a request whose head is `commit`. One that is already merged counts as a success."""
        request = self.request(number)
        if request.head != commit:
            raise NotMerged(f"its branch is at {request.head[:12]}, not at the verified {commit[:12]}")
        if request.state == "closed":
            raise NotMerged("it is closed")
        if request.state == "open":
            last_look()
            self._merge(number, commit)

    def _check_result_of_request(self, number: int, commit: str) -> Checks:
        """Return the result of CI that the forge files under a request, and not under its head `commit`."""
        return "none"

    def _draft_prefix(self, request_path: str) -> str:
        """Return the start of a request's title that makes it a draft. On GitLab and Gitea, nothing else does."""
        prefix = _DRAFT_PREFIX.match(self.api.get(request_path, _Titled).title)
        return prefix[0] if prefix else ""

    def _git_settings(self, address: str) -> list[tuple[str, str]]:
        """Return the git settings, as keys and values, that send the token to `address` and nowhere else."""
        login = b64encode(f"{self.git_user}:{self._token.value()}".encode()).decode()
        return [
            (f"http.{address}.extraHeader", f"Authorization: Basic {login}"),
            # After a redirect, git would send the header to the new host as well.
            (f"http.{address}.followRedirects", "false"),
        ]

    @abstractmethod
    def request(self, number: int) -> Request:
        """Return a request as it stands now."""

    @abstractmethod
    def feedback(self) -> FeedbackApi:
        """Return the repository's comments and CI jobs."""

    @abstractmethod
    def _default_api_root(self) -> str:
        """Return the URL of the API, for a host whose settings give no `api`."""

    @abstractmethod
    def _list_requests(self, branch: str, base: str) -> Iterable[Request]:
        """Return the requests from `branch` into `base`, leaving out those from forks."""

    @abstractmethod
    def _create(self, branch: str, base: str, title: str, body: str) -> Request:
        """Open a new request. Raises ApiRefusal where the forge may have refused it as a duplicate."""

    @abstractmethod
    def _list_check_results(self, commit: str) -> Iterable[Checks]:
        """Return the result of each CI check of a commit."""

    @abstractmethod
    def _merge(self, number: int, commit: str) -> None:
        """Merge an open request. The forge itself must compare its head with `commit`."""

    @abstractmethod
    def label(self, number: int, labels: list[str]) -> None:
        """Add labels to a request, by their names."""

    @abstractmethod
    def describe(self, number: int, title: str, body: str) -> None:
        """Replace a request's title and body."""

    @abstractmethod
    def _close(self, number: int) -> None:
        """Close an open request."""


def quote_segment(text: str) -> str:
    """Return `text` as one segment of a URL's path, with its slashes escaped too."""
    return quote(text, safe="")
