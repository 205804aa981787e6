"""GitLab."""

from collections.abc import Iterator
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from fleet.forges.adapter import Adapter, NotYet, segment
from fleet.forges.api import ApiRefusal
from fleet.forges.interface import Checks, NotMerged, Request

_PAGE = {"per_page": "100"}
_STILL_CHECKING = ("checking", "unchecked", "preparing", "approvals_syncing")
_VERDICTS: dict[str, Checks] = {"success": "passed", "skipped": "none", "failed": "failed", "canceled": "failed"}


class _MergeRequest(Struct):
    iid: int
    web_url: str
    state: Literal["opened", "locked", "merged", "closed"]
    sha: str | None
    source_project_id: int | None
    target_project_id: int
    detailed_merge_status: str = ""

    def request(self) -> Request:
        if self.state == "merged" or self.state == "closed":
            return Request(self.iid, self.web_url, self.state, self.sha or "")
        return Request(self.iid, self.web_url, "open", self.sha or "")


class _Pipeline(Struct):
    id: int
    status: str
    ref: str | None = None
    source: str | None = None


class _Project(Struct):
    squash_option: str | None = None
    builds_access_level: str | None = None


class GitLab(Adapter):
    git_user = "oauth2"

    @property
    def _project(self) -> str:
        """A sub-path looks like a group, so only `api` can tell them apart."""
        path = "/".join(self.remote.parts)
        sub_path = urlsplit(self.api.root).path.removesuffix("/api/v4").strip("/")
        return "/projects/" + segment(path.removeprefix(f"{sub_path}/") if self.remote.is_http else path)

    def request(self, number: int) -> Request:
        return self._merge_request(number).request()

    def _merge_request(self, number: int) -> _MergeRequest:
        return self.api.get(f"{self._project}/merge_requests/{number}", _MergeRequest)

    def _usual_root(self) -> str:
        return f"{self.remote.site}/api/v4"

    def _git_settings(self, address: str) -> list[tuple[str, str]]:
        if address.endswith(".git"):
            return super()._git_settings(address)
        # GitLab redirects to the address with `.git`, and git may follow no redirect.
        return [*super()._git_settings(f"{address}.git"), (f"url.{address}.git.insteadOf", address)]

    def _find(self, branch: str, base: str) -> Iterator[Request]:
        query = {"state": "all", "source_branch": branch, "target_branch": base, **_PAGE}
        for page in self.api.pages(f"{self._project}/merge_requests", list[_MergeRequest], query):
            yield from (found.request() for found in page if found.source_project_id == found.target_project_id)

    def _create(self, branch: str, base: str, title: str, body: str) -> Request:
        wanted = {"source_branch": branch, "target_branch": base, "title": title, "description": body}
        answer = self.api.call("POST", f"{self._project}/merge_requests", wanted, judged=(409,))
        return self.api.read(answer, _MergeRequest).request()

    def _verdicts(self, commit: str) -> list[Checks]:
        """The newest pipeline of each ref. GitLab files the statuses of an outside CI in a pipeline too."""
        if self.api.get(self._project, _Project).builds_access_level == "disabled":
            return []  # the list of pipelines would be a 403
        pages = self.api.pages(f"{self._project}/pipelines", list[_Pipeline], {"sha": commit, **_PAGE})
        pipelines = sorted((pipeline for page in pages for pipeline in page), key=lambda pipeline: pipeline.id)
        newest = {(pipeline.ref, pipeline.source == "external"): pipeline.status for pipeline in pipelines}
        return [_VERDICTS.get(status, "pending") for status in newest.values()]

    def _merge(self, number: int, commit: str) -> None:
        squash = self.api.get(self._project, _Project).squash_option in ("always", "default_on")
        path = f"{self._project}/merge_requests/{number}/merge"
        try:
            # Here a 401 means that this user may not merge: the token has just been accepted.
            answer = self.api.call("PUT", path, {"sha": commit, "squash": squash}, judged=(401, 405, 406, 409, 422))
        except ApiRefusal as refusal:
            if refusal.status == 401:
                raise NotMerged("the token's user may not merge into its base") from None
            status = self._merge_request(number).detailed_merge_status
            reason = refusal.said if status in ("", "mergeable") else f"{refusal.said} ({status.replace('_', ' ')})"
            settled_since = status == "mergeable" and refusal.status == 405
            raise (NotYet if status in _STILL_CHECKING or settled_since else NotMerged)(reason) from None
        if self.api.read(answer, _MergeRequest).state != "merged":
            raise NotYet("the forge has not finished merging it")

    def _close(self, number: int) -> None:
        self.api.call("PUT", f"{self._project}/merge_requests/{number}", {"state_event": "close"})
