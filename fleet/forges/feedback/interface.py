"""What the desk reads from a request's conversation and CI, and the one thing that it writes there."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol


class Comment(NamedTuple):
    """Something that a person wrote on a request. `id` is unique on its forge, and `account` is for `may_write`."""

    id: str
    author: str
    account: str
    text: str
    file: str | None = None
    line: int | None = None
    requests_changes: bool = False


class FailedJob(NamedTuple):
    """A CI job or status that failed. `log_path` is its log's place in the API, if the forge itself ran it."""

    name: str
    summary: str = ""
    log_path: str | None = None


class FeedbackApi(Protocol):
    """One repository's comments and CI jobs. Every call may raise ForgeError."""

    def comments(self, number: int) -> Iterable[Comment]:
        """Return a request's comments, without drafts and those that the forge shows as withdrawn or resolved."""

    def may_write(self, account: str) -> bool | None:
        """Whether an account may push to the repository. None if the forge does not tell this token."""

    def post(self, number: int, text: str) -> None:
        """Add a comment to a request."""

    def failed_jobs(self, commit: str, number: int | None = None) -> Iterable[FailedJob]:
        """Return the jobs whose latest run on a commit failed. `number` is the request whose head it is."""
