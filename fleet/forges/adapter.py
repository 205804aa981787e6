"""What is the same on every forge. An adapter adds its endpoints and shapes."""

import os
import time
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Iterable
from typing import ClassVar
from urllib.parse import quote

from fleet.forges.address import Address
from fleet.forges.api import Api, ApiRefusal
from fleet.forges.interface import Checks, ForgeError, NotMerged, Request
from fleet.forges.token import Token

MERGE_PAUSES_S = (0.25, 0.5, 1, 2, 4)


class NotYet(NotMerged):
    """The forge may still be working out whether the request can merge."""


class Adapter(ABC):
    git_user: ClassVar[str]

    def __init__(self, remote: Address, api_root: str | None, token: Token) -> None:
        if len(remote.parts) < 2:
            raise ForgeError(f"the remote at {remote.place} does not name an owner and a repository")
        self.remote = remote
        self.api = Api(api_root or self._usual_root(), token)
        self._token = token

    def git_environment(self) -> dict[str, str]:
        if not (self.remote.is_http and self._token.configured):
            return {}
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)  # the user's own come before, and stay
        pairs = self._git_settings(f"{self.remote.site}/{self.remote.path}")
        environment = {"GIT_CONFIG_COUNT": str(first + len(pairs))}
        for index, (key, value) in enumerate(pairs, first):
            environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return environment

    def open(self, branch: str, base: str, title: str, body: str) -> Request:
        if found := self.find(branch, base):
            return found
        try:
            return self._create(branch, base, title, body)
        except ApiRefusal as refusal:
            if found := self.find(branch, base):
                return found
            raise ForgeError(str(refusal)) from None

    def find(self, branch: str, base: str) -> Request | None:
        return max(self._find(branch, base), key=lambda found: (found.state == "open", found.number), default=None)

    def checks(self, commit: str) -> Checks:
        seen = set(self._verdicts(commit))
        worst_first: tuple[Checks, ...] = ("failed", "pending", "passed")
        return next((verdict for verdict in worst_first if verdict in seen), "none")

    def merge(self, number: int, commit: str) -> None:
        for pause in MERGE_PAUSES_S:
            try:
                return self._merge_if_open(number, commit)
            except NotYet:
                time.sleep(pause)
        return self._merge_if_open(number, commit)

    def close(self, number: int) -> None:
        if self.request(number).state == "open":
            self._close(number)

    def _merge_if_open(self, number: int, commit: str) -> None:
        request = self.request(number)
        if request.head != commit:
            raise NotMerged(f"its branch is at {request.head[:12]}, not at the verified {commit[:12]}")
        if request.state == "closed":
            raise NotMerged("it is closed")
        if request.state == "open":
            self._merge(number, commit)

    def _git_settings(self, address: str) -> list[tuple[str, str]]:
        login = b64encode(f"{self.git_user}:{self._token.value()}".encode()).decode()
        # After a redirect, git would send the header to the new host as well.
        return [
            (f"http.{address}.extraHeader", f"Authorization: Basic {login}"),
            (f"http.{address}.followRedirects", "false"),
        ]

    @abstractmethod
    def request(self, number: int) -> Request: ...

    @abstractmethod
    def _usual_root(self) -> str: ...

    @abstractmethod
    def _find(self, branch: str, base: str) -> Iterable[Request]:
        """Requests from this repository's own `branch` into `base`."""

    @abstractmethod
    def _create(self, branch: str, base: str, title: str, body: str) -> Request:
        """Raises Refused for what may be a duplicate."""

    @abstractmethod
    def _verdicts(self, commit: str) -> Iterable[Checks]: ...

    @abstractmethod
    def _merge(self, number: int, commit: str) -> None:
        """The forge itself must compare the head with `commit`."""

    @abstractmethod
    def _close(self, number: int) -> None: ...


def segment(text: str) -> str:
    return quote(text, safe="")
