"""The part of GitHub's API for pull requests that Gitea has too."""

from functools import cached_property

from msgspec import Struct

from fleet.forges.adapter import Adapter, quote_segment
from fleet.forges.interface import ForgeError, Request


class _RepositoryId(Struct):
    id: int


class _Owner(Struct):
    login: str


class _Fork(Struct):
    id: int
    owner: _Owner


class _PullBranch(Struct):
    """The head or the base of a pull request. `repo` is None once a fork is deleted."""

    ref: str
    sha: str
    label: str | None = None
    repo: _RepositoryId | None = None


class Pull(Struct):
    """A pull request, as the API gives it."""

    number: int
    html_url: str
    state: str
    head: _PullBranch
    base: _PullBranch
    merged_at: str | None = None

    def is_from(self, branch: str, *, into: str, fork: _Fork | None = None) -> bool:
        """Whether it asks to merge `branch` into `into`: that of `fork`, or without one the repository's own."""
        source = _RepositoryId(fork.id) if fork else self.base.repo
        # Once the branch is deleted, Gitea keeps its name only in the label.
        is_same_branch = branch in (self.head.ref, self.head.label)
        return is_same_branch and self.base.ref == into and self.head.repo == source

    def as_request(self) -> Request:
        if self.state == "open":
            return Request(self.number, self.html_url, "open", self.head.sha)
        if self.state == "closed":
            return Request(self.number, self.html_url, "merged" if self.merged_at else "closed", self.head.sha)
        raise ForgeError(f"request {self.number} is neither open nor closed")


class PullsAdapter(Adapter):
    """What the adapters of GitHub and Gitea share."""

    @property
    def _repo_path(self) -> str:
        """The repository's path in the API."""
        owner, name = self.remote.parts[-2:]
        return f"/repos/{quote_segment(owner)}/{quote_segment(name)}"

    @property
    def _site_url(self) -> str:
        """The forge's root URL. That may end in a sub-path, which only an http(s) remote shows."""
        sub_path = self.remote.parts[:-2] if self.remote.is_http else []
        return "/".join([self.remote.site, *map(quote_segment, sub_path)])

    @cached_property
    def _fork(self) -> _Fork | None:
        """The fork that branches are pushed to, as the API knows it today."""
        if not self.fork:
            return None
        owner, name = self.fork.parts[-2:]
        return self.api.get(f"/repos/{quote_segment(owner)}/{quote_segment(name)}", _Fork)

    def request(self, number: int) -> Request:
        return self.api.get(f"{self._repo_path}/pulls/{number}", Pull).as_request()

    def _create(self, branch: str, base: str, title: str, body: str) -> Request:
        head = f"{self._fork.owner.login}:{branch}" if self._fork else branch
        fields = {"head": head, "base": base, "title": title, "body": body}
        response = self.api.call("POST", f"{self._repo_path}/pulls", fields, refusals=(409, 422))
        return self.api.decode(response, Pull).as_request()

    def label(self, number: int, labels: list[str]) -> None:
        self.api.call("POST", f"{self._repo_path}/issues/{number}/labels", {"labels": labels})

    def describe(self, number: int, title: str, body: str) -> None:
        path = f"{self._repo_path}/pulls/{number}"
        self.api.call("PATCH", path, {"title": self._draft_prefix(path) + title, "body": body})

    def _close(self, number: int) -> None:
        self.api.call("PATCH", f"{self._repo_path}/pulls/{number}", {"state": "closed"})
