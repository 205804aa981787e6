"""The adapter for Gitea and Forgejo."""

from collections.abc import Iterator

from msgspec import Struct

from fleet.forges.adapter import NotMergedYet, quote_segment
from fleet.forges.api import ApiRefusal
from fleet.forges.feedback.gitea import GiteaFeedback
from fleet.forges.interface import Checks, NotMerged, Request
from fleet.forges.pulls import Pull, PullsAdapter

_PAGE_SIZE = {"limit": "50"}
# Any other status counts as pending.
_CHECK_RESULTS: dict[str, Checks] = {
    "success": "passed",
    "skipped": "none",
    "failure": "failed",
    "error": "failed",
    "warning": "failed",
}


class _GiteaStatus(Struct):
    status: str


class _GiteaStatusPage(Struct):
    statuses: list[_GiteaStatus] | None


class _GiteaRepository(Struct):
    default_merge_style: str = "merge"
    allow_merge_commits: bool = True
    allow_squash_merge: bool = False
    allow_rebase: bool = False
    allow_rebase_explicit: bool = False
    allow_fast_forward_only_merge: bool = False

    def choose_merge_style(self) -> str:
        """Return the repository's default style if that is allowed, or else the first one that is."""
        is_allowed = {
            "merge": self.allow_merge_commits,
            "squash": self.allow_squash_merge,
            "rebase": self.allow_rebase,
            "rebase-merge": self.allow_rebase_explicit,
            "fast-forward-only": self.allow_fast_forward_only_merge,
        }
        for style in (self.default_merge_style, *is_allowed):
            if is_allowed.get(style):
                return style
        raise NotMerged("the repository allows no way of merging")


class Gitea(PullsAdapter):
    git_user = "oauth2"

    def feedback(self) -> GiteaFeedback:
        return GiteaFeedback(self.api, self._repo_path)

    def _default_api_root(self) -> str:
        return f"{self._site_url}/api/v1"

    def _list_requests(self, branch: str, base: str) -> Iterator[Request]:
        """Ask for the branch's request directly, and read the whole list only where that is not enough.

        The list cannot be narrowed to a branch.
        """
        if self.fork:
            yield from self._search_list(branch, base, state="all")
            return
        path = f"{self._repo_path}/pulls/{quote_segment(base)}/{quote_segment(branch)}"
        try:
            response = self.api.call("GET", path, refusals=(404,))
        except ApiRefusal:  # Either there is no request, or the server is too old to have that endpoint.
            yield from self._search_list(branch, base, state="open")
            return
        oldest = self.api.decode(response, Pull)
        if oldest.state == "open" and oldest.is_from(branch, into=base):
            yield oldest.as_request()
        else:  # A later one may have followed it.
            yield from self._search_list(branch, base, state="all")

    def _search_list(self, branch: str, base: str, *, state: str) -> Iterator[Request]:
        query = {"state": state, **_PAGE_SIZE}
        for page in self.api.pages(f"{self._repo_path}/pulls", list[Pull], query, linked=False):
            if not page:
                return
            yield from (pull.as_request() for pull in page if pull.is_from(branch, into=base, fork=self._fork))

    def _list_check_results(self, commit: str) -> Iterator[Checks]:
        path = f"{self._repo_path}/commits/{quote_segment(commit)}/status"
        for page in self.api.pages(path, _GiteaStatusPage, _PAGE_SIZE, linked=False):
            if not page.statuses:
                return
            yield from (_CHECK_RESULTS.get(status.status, "pending") for status in page.statuses)

    def _merge(self, number: int, commit: str) -> None:
        style = self.api.get(self._repo_path, _GiteaRepository).choose_merge_style()
        fields = {"Do": style, "head_commit_id": commit}
        try:
            self.api.call("POST", f"{self._repo_path}/pulls/{number}/merge", fields, refusals=(405, 409, 422, 423))
        except ApiRefusal as refusal:
            if "try again later" in refusal.reason.lower():  # Gitea says this of a conflict too.
                raise NotMergedYet("it conflicts with its base, or the forge is still checking that") from None
            raise NotMerged(refusal.reason) from None
