"""The adapter for GitLab."""

from collections.abc import Iterator
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from fleet.forges.adapter import Adapter, NotMergedYet, quote_segment
from fleet.forges.address import RemoteAddress
from fleet.forges.api import ApiRefusal
from fleet.forges.feedback.gitlab import GitLabFeedback
from fleet.forges.gitlab_pipeline import has_tested, head_pipeline
from fleet.forges.interface import Checks, NotMerged, Request

_PAGE_SIZE = {"per_page": "100"}
_STILL_CHECKING = ("checking", "unchecked", "preparing", "approvals_syncing")
# Any other status of a pipeline counts as pending.
_CHECK_RESULTS: dict[str, Checks] = {"success": "passed", "skipped": "none", "failed": "failed", "canceled": "failed"}


class _GitLabRequest(Struct):
    """A merge request, as the API gives it. `iid` is its number within the project."""

    iid: int
    web_url: str
    state: Literal["opened", "locked", "merged", "closed"]
    sha: str | None
    source_project_id: int | None
    target_project_id: int
    detailed_merge_status: str = ""

    def is_from(self, fork_id: int | None) -> bool:
        """Whether its branch is in this fork, or with None in the project itself."""
        return self.source_project_id == (fork_id or self.target_project_id)

    def as_request(self) -> Request:
        if self.state == "merged" or self.state == "closed":
            return Request(self.iid, self.web_url, self.state, self.sha or "")
        return Request(self.iid, self.web_url, "open", self.sha or "")


class _GitLabPipeline(Struct):
    id: int
    status: str
    ref: str | None = None
    source: str | None = None


class _ProjectId(Struct):
    id: int


class _GitLabProject(Struct):
    squash_option: str | None = None
    builds_access_level: str | None = None


class GitLab(Adapter):
    git_user = "oauth2"

    @property
    def _project_path(self) -> str:
        return self._path_of(self.remote)

    def _path_of(self, address: RemoteAddress) -> str:
        """Return a project's path in the API. A server's sub-path looks like a group, so only `api` tells which."""
        project = "/".join(address.parts)
        if address.is_http:
            sub_path = urlsplit(self.api.root).path.removesuffix("/api/v4").strip("/")
            project = project.removeprefix(f"{sub_path}/")
        return f"/projects/{quote_segment(project)}"

    def request(self, number: int) -> Request:
        return self._get_request(number).as_request()

    def _get_request(self, number: int) -> _GitLabRequest:
        return self.api.get(f"{self._project_path}/merge_requests/{number}", _GitLabRequest)

    def feedback(self) -> GitLabFeedback:
        return GitLabFeedback(self.api, self._project_path)

    def _default_api_root(self) -> str:
        return f"{self.remote.site}/api/v4"

    def _git_settings(self, address: str) -> list[tuple[str, str]]:
        if address.endswith(".git"):
            return super()._git_settings(address)
        # GitLab redirects to the address with `.git`, and git may follow no redirect.
        return [*super()._git_settings(f"{address}.git"), (f"url.{address}.git.insteadOf", address)]

    def _list_requests(self, branch: str, base: str) -> Iterator[Request]:
        fork_id = self.api.get(self._path_of(self.fork), _ProjectId).id if self.fork else None
        query = {"state": "all", "source_branch": branch, "target_branch": base, **_PAGE_SIZE}
        for page in self.api.pages(f"{self._project_path}/merge_requests", list[_GitLabRequest], query):
            yield from (request.as_request() for request in page if request.is_from(fork_id))

    def _create(self, branch: str, base: str, title: str, body: str) -> Request:
        fields: dict[str, object] = {
            "source_branch": branch,
            "target_branch": base,
            "title": title,
            "description": body,
        }
        if self.fork:  # A request is opened in the project that has its branch.
            fields["target_project_id"] = self.api.get(self._project_path, _ProjectId).id
        source = self._path_of(self.fork or self.remote)
        response = self.api.call("POST", f"{source}/merge_requests", fields, refusals=(409,))
        return self.api.decode(response, _GitLabRequest).as_request()

    def _list_check_results(self, commit: str) -> list[Checks]:
        """Return the result of each ref's newest pipeline, and of its newest from an outside CI.

        GitLab files the statuses of an outside CI in a pipeline of their own.
        """
        if self.api.get(self._project_path, _GitLabProject).builds_access_level == "disabled":
            return []  # Asking for the pipelines would get a 403.
        query = {"sha": commit, **_PAGE_SIZE}
        pipelines = []
        for page in self.api.pages(f"{self._project_path}/pipelines", list[_GitLabPipeline], query):
            pipelines += page
        newest_status = {}
        for pipeline in sorted(pipelines, key=lambda pipeline: pipeline.id):
            is_external = pipeline.source == "external"
            newest_status[pipeline.ref, is_external] = pipeline.status
        return [_CHECK_RESULTS.get(status, "pending") for status in newest_status.values()]

    def _check_result_of_request(self, number: int, commit: str) -> Checks:
        """Return the result of the request's own pipeline. One for merged results runs on a commit of GitLab's."""
        pipeline = head_pipeline(self.api, self._project_path, number)
        if not pipeline:
            return "none"
        if not has_tested(self.api, self._project_path, pipeline, commit):
            return "pending"  # It ran on an earlier head.
        return _CHECK_RESULTS.get(pipeline.status, "pending")

    def _merge(self, number: int, commit: str) -> None:
        squash = self.api.get(self._project_path, _GitLabProject).squash_option in ("always", "default_on")
        path = f"{self._project_path}/merge_requests/{number}/merge"
        try:
            response = self.api.call("PUT", path, {"sha": commit, "squash": squash}, refusals=(401, 405, 406, 409, 422))
        except ApiRefusal as refusal:
            raise self._explain_refused_merge(number, refusal) from None
        if self.api.decode(response, _GitLabRequest).state != "merged":
            raise NotMergedYet("the forge has not finished merging it")

    def _explain_refused_merge(self, number: int, refusal: ApiRefusal) -> NotMerged:
        """Return the error for a refused merge. GitLab's refusal is vague, so the request is asked for its status."""
        if refusal.status == 401:  # The token has just been accepted, so it is the user who lacks the right.
            return NotMerged("the token's user may not merge into its base")
        status = self._get_request(number).detailed_merge_status
        reason = refusal.reason
        if status not in ("", "mergeable"):
            reason += f" ({status.replace('_', ' ')})"
        became_mergeable = status == "mergeable" and refusal.status == 405
        if status in _STILL_CHECKING or became_mergeable:
            return NotMergedYet(reason)
        return NotMerged(reason)

    def label(self, number: int, labels: list[str]) -> None:
        self.api.call("PUT", f"{self._project_path}/merge_requests/{number}", {"add_labels": ",".join(labels)})

    def describe(self, number: int, title: str, body: str) -> None:
        path = f"{self._project_path}/merge_requests/{number}"
        self.api.call("PUT", path, {"title": self._draft_prefix(path) + title, "description": body})

    def _close(self, number: int) -> None:
        self.api.call("PUT", f"{self._project_path}/merge_requests/{number}", {"state_event": "close"})
