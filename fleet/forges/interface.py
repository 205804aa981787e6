"""All that the desk asks of a forge."""

from typing import Literal, NamedTuple, Protocol

from fleet.errors import DeskError

Checks = Literal["none", "pending", "passed", "failed"]


class ForgeError(DeskError):
    """The forge is down, refused the token, or gave an answer that cannot be used. Nothing can be concluded."""


class NotMerged(DeskError):
    """The forge answered, and would not merge."""


class Request(NamedTuple):
    """A merge request. `head` is its branch's last commit."""

    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    head: str


class Forge(Protocol):
    """One repository on one forge. Every call may raise ForgeError."""

    def git_environment(self) -> dict[str, str]:
        """What lets git fetch from and push to the repository's http(s) address with the token."""

    def open(self, branch: str, base: str, title: str, body: str) -> Request:
        """Idempotent: where this branch already has a request, in any state, that one is returned."""

    def find(self, branch: str, base: str) -> Request | None:
        """The branch's open request, or else its latest."""

    def request(self, number: int) -> Request: ...

    def checks(self, commit: str) -> Checks:
        """What the forge's CI says of a commit."""

    def merge(self, number: int, commit: str) -> None:
        """Only if the request's head is still `commit`. Raises NotMerged with the forge's reason."""

    def close(self, number: int) -> None: ...
