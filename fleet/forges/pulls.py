"""The part of GitHub's API that Gitea took over."""

from msgspec import Struct

from fleet.forges.adapter import Adapter, segment
from fleet.forges.interface import ForgeError, Request


class Owned(Struct):
    id: int


class End(Struct):
    ref: str
    sha: str
    label: str | None = None
    repo: Owned | None = None


class Pull(Struct):
    number: int
    html_url: str
    state: str
    head: End
    base: End
    merged_at: str | None = None

    def joins(self, branch: str, base: str) -> bool:
        # Once the branch is deleted, Gitea keeps its name only in the label.
        named = branch in (self.head.ref, self.head.label)
        return named and self.base.ref == base and self.head.repo == self.base.repo

    def request(self) -> Request:
        if self.state == "open":
            return Request(self.number, self.html_url, "open", self.head.sha)
        if self.state == "closed":
            return Request(self.number, self.html_url, "merged" if self.merged_at else "closed", self.head.sha)
        raise ForgeError(f"request {self.number} is neither open nor closed")


class Pulls(Adapter):
    @property
    def _repo(self) -> str:
        return "/repos/" + "/".join(map(segment, self.remote.parts[-2:]))

    @property
    def _site(self) -> str:
        """With the sub-path, which only an http(s) remote shows."""
        sub_path = self.remote.parts[:-2] if self.remote.is_http else []
        return "/".join([self.remote.site, *map(segment, sub_path)])

    def request(self, number: int) -> Request:
        return self.api.get(f"{self._repo}/pulls/{number}", Pull).request()

    def _create(self, branch: str, base: str, title: str, body: str) -> Request:
        wanted = {"head": branch, "base": base, "title": title, "body": body}
        return self.api.read(self.api.call("POST", f"{self._repo}/pulls", wanted, judged=(409, 422)), Pull).request()

    def _close(self, number: int) -> None:
        self.api.call("PATCH", f"{self._repo}/pulls/{number}", {"state": "closed"})
