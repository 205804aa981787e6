"""The adapter for GitHub, with Enterprise Server and Enterprise Cloud."""

from collections.abc import Iterator

from msgspec import Struct

from fleet.forges.adapter import NotMergedYet, quote_segment
from fleet.forges.api import ApiRefusal
from fleet.forges.feedback.github import GitHubFeedback
from fleet.forges.github_runs import list_check_runs, list_workflow_runs
from fleet.forges.interface import Checks, NotMerged, Request
from fleet.forges.pulls import Pull, PullsAdapter

_PAGE_SIZE = {"per_page": "100"}
# What GitHub says when a branch's rules forbid a method of merging that the repository allows.
_FORBIDDEN_METHOD = ("not allowed", "must not contain merge commits")
# The values of `mergeable_state` that an admin's token could merge past, since branch protection spares admins.
_HELD_BY_RULES = {
    "blocked": "the base's rules block it: a required review or check is missing",
    "behind": "the base's rules require its branch to be up to date",
    "draft": "it is a draft",
}
# Any other state or conclusion counts as pending.
_CHECK_RESULTS: dict[str | None, Checks] = {
    "success": "passed",
    "neutral": "none",
    "skipped": "none",
    "failure": "failed",
    "error": "failed",
    "cancelled": "failed",
    "timed_out": "failed",
    "startup_failure": "failed",
}


class _GitHubStatus(Struct):
    state: str


class _GitHubStatusPage(Struct):
    """A page of a commit's statuses. Its own `state` is not read: that is "pending" where there is no status at all."""

    statuses: list[_GitHubStatus]


class _CheckSuite(Struct):
    conclusion: str | None
    latest_check_runs_count: int = 0


class _CheckSuitePage(Struct):
    check_suites: list[_CheckSuite]


class _Mergeability(Struct):
    mergeable_state: str = ""


class _Account(Struct):
    login: str


class _GitHubRepository(Struct):
    """A repository's settings. Not every token is shown the `allow_` keys, so a missing one counts as allowed."""

    owner: _Account
    allow_merge_commit: bool = True
    allow_squash_merge: bool = True
    allow_rebase_merge: bool = True

    def allowed_merge_methods(self) -> list[str]:
        is_allowed = {
            "merge": self.allow_merge_commit,
            "squash": self.allow_squash_merge,
            "rebase": self.allow_rebase_merge,
        }
        return [method for method, allowed in is_allowed.items() if allowed]


class _MergeResponse(Struct):
    merged: bool


class GitHub(PullsAdapter):
    git_user = "x-access-token"

    def feedback(self) -> GitHubFeedback:
        return GitHubFeedback(self.api, self._repo_path)

    def _default_api_root(self) -> str:
        host = self.remote.host
        if host == "github.com" or host.endswith(".ghe.com"):
            return f"https://api.{host}"
        return f"{self._site_url}/api/v3"

    def missing_scope(self) -> str | None:
        """A fine-grained token lists no scopes, so nothing is known of it."""
        listed = self.api.call("GET", self._repo_path).headers.get("x-oauth-scopes", "")
        scopes = listed.replace(",", " ").split()
        return "workflow" if scopes and "workflow" not in scopes else None

    def _list_requests(self, branch: str, base: str) -> Iterator[Request]:
        # After a transfer, the owner is no longer the one in the remote's address.
        owner = (self._fork or self.api.get(self._repo_path, _GitHubRepository)).owner.login
        query = {"state": "all", "head": f"{owner}:{branch}", "base": base, **_PAGE_SIZE}
        for page in self.api.pages(f"{self._repo_path}/pulls", list[Pull], query):
            yield from (pull.as_request() for pull in page if pull.is_from(branch, into=base, fork=self._fork))

    def _list_check_results(self, commit: str) -> Iterator[Checks]:
        path = f"{self._repo_path}/commits/{quote_segment(commit)}"
        for status_page in self.api.pages(f"{path}/status", _GitHubStatusPage, _PAGE_SIZE):
            yield from (_CHECK_RESULTS.get(status.state, "pending") for status in status_page.statuses)
        for run in list_check_runs(self.api, self._repo_path, commit):
            yield _CHECK_RESULTS.get(run.conclusion, "pending")
        yield from self._list_workflow_results(commit)

    def _list_workflow_results(self, commit: str) -> list[Checks]:
        """Return the result of each workflow's newest run. One whose file is invalid fails with no check run."""
        try:
            runs = list_workflow_runs(self.api, self._repo_path, commit)
        except ApiRefusal as refusal:  # With 404, the server has no Actions.
            return self._list_empty_suite_results(commit) if refusal.status == 403 else []
        newest = {(run.workflow_id, run.event): run for run in sorted(runs, key=lambda run: run.id)}
        return [_CHECK_RESULTS.get(run.conclusion, "pending") for run in newest.values()]

    def _list_empty_suite_results(self, commit: str) -> list[Checks]:
        """Return the results of the suites that ended with no check run, for a token that may not read Actions.

        A suite with no conclusion says nothing: every installed app gets one, and most never use it.
        """
        path = f"{self._repo_path}/commits/{quote_segment(commit)}/check-suites"
        suites = [suite for page in self.api.pages(path, _CheckSuitePage, _PAGE_SIZE) for suite in page.check_suites]
        ended_empty = [suite for suite in suites if suite.conclusion and not suite.latest_check_runs_count]
        return [_CHECK_RESULTS.get(suite.conclusion, "pending") for suite in ended_empty]

    def _require_rules_met(self, number: int) -> None:
        """Raise NotMerged unless GitHub has found that the base's rules let the request merge."""
        state = self.api.get(f"{self._repo_path}/pulls/{number}", _Mergeability).mergeable_state
        if state == "unknown":
            raise NotMergedYet("the forge is still checking whether it may merge")
        if state in _HELD_BY_RULES:
            raise NotMerged(_HELD_BY_RULES[state])

    def _merge(self, number: int, commit: str) -> None:
        """Merge by the first method that both the repository and the base's rules allow."""
        self._require_rules_met(number)
        path = f"{self._repo_path}/pulls/{number}/merge"
        reason = "the repository allows no way of merging"
        for method in self.api.get(self._repo_path, _GitHubRepository).allowed_merge_methods():
            try:
                response = self.api.call("PUT", path, {"sha": commit, "merge_method": method}, refusals=(405, 409, 422))
            except ApiRefusal as refusal:
                reason = refusal.reason
                if "base branch was modified" in reason.lower():
                    raise NotMergedYet(reason) from None
                if refusal.status == 405 and any(words in reason for words in _FORBIDDEN_METHOD):
                    continue
                raise NotMerged(reason) from None
            if not self.api.decode(response, _MergeResponse).merged:
                raise NotMerged("the forge took the call and did not merge")
            return
        raise NotMerged(reason)
