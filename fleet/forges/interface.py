"""All that the desk asks of a forge."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from fleet.errors import DeskError
from fleet.forges.feedback.interface import FeedbackApi

# What a forge's CI says of a commit. "none" means that no check ran, or that all were skipped.
Checks = Literal["none", "pending", "passed", "failed"]


class ForgeError(DeskError):
    """The forge is down, refused the token, or gave an answer that cannot be used. Nothing can be concluded."""


class NotMerged(DeskError):
    """The forge answered, and would not merge."""


class Request(NamedTuple):
    """A merge request, or pull request. `head` is its branch's last commit."""

    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    head: str


class Forge(Protocol):
    """One repository on one forge. Every call may raise ForgeError."""

    def git_environment(self) -> dict[str, str]:
        """Return the variables that let git fetch from and push to the repository's http(s) address with the token."""

    def missing_scope(self) -> str | None:
        """Return a scope that the token lacks and that a change to CI needs, where the forge tells."""

    def open(self, branch: str, base: str, title: str, body: str) -> Request:
        """Open a request to merge `branch` into `base`. If it already has one, in any state, return that one."""

    def find(self, branch: str, base: str) -> Request | None:
        """Return the branch's open request, or else its latest, or None if it never had one."""

    def request(self, number: int) -> Request:
        """Return a request as it stands now."""

    def label(self, number: int, labels: list[str]) -> None:
        """Add labels to a request, by their names."""

    def describe(self, number: int, title: str, body: str) -> None:
        """Replace a request's title and body."""

    def checks(self, commit: str, number: int | None = None) -> Checks:
        """Return the worst result among the CI checks of a commit, and of the request `number` whose head it is."""

    def merge(self, number: int, commit: str, last_look: Callable[[], None] = ...) -> None:
        """Merge a request, but only if its head is still `commit`. Raises NotMerged with the forge's reason.

        A busy forge is asked several times. `last_look` runs before each, and stops the merge by raising.
        """

    def feedback(self) -> FeedbackApi:
        """Return the repository's comments and CI jobs."""

    def read_log(self, path: str) -> str:
        """Return the end of a failed job's log, given its `log_path`."""

    def close(self, number: int) -> None:
        """Close a request without merging it, if it is open."""
