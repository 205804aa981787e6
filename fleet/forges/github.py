"""GitHub, with Enterprise Server and Enterprise Cloud."""

from collections.abc import Iterator

from msgspec import Struct

from fleet.forges.adapter import NotYet, segment
from fleet.forges.api import ApiRefusal
from fleet.forges.interface import Checks, NotMerged, Request
from fleet.forges.pulls import Pull, Pulls

_PAGE = {"per_page": "100"}
_WRONG_METHOD = ("not allowed", "must not contain merge commits")  # a branch's rules can forbid a method too
_VERDICTS: dict[str | None, Checks] = {
    "success": "passed",
    "neutral": "none",
    "skipped": "none",
    "failure": "failed",
    "error": "failed",
    "cancelled": "failed",
    "timed_out": "failed",
    "startup_failure": "failed",
}


class _Status(Struct):
    state: str


class _Combined(Struct):
    """Its own `state` is of no use: that is "pending" where there is no status at all."""

    statuses: list[_Status]


class _Run(Struct):
    conclusion: str | None


class _Runs(Struct):
    check_runs: list[_Run]


class _Owner(Struct):
    login: str


class _Repository(Struct):
    """Not every token is shown the `allow_` keys."""

    owner: _Owner
    allow_merge_commit: bool = True
    allow_squash_merge: bool = True
    allow_rebase_merge: bool = True

    def methods(self) -> list[str]:
        allowed = {
            "merge": self.allow_merge_commit,
            "squash": self.allow_squash_merge,
            "rebase": self.allow_rebase_merge,
        }
        return [method for method in allowed if allowed[method]]


class _Merged(Struct):
    merged: bool


class GitHub(Pulls):
    git_user = "x-access-token"

    def _usual_root(self) -> str:
        host = self.remote.host
        return f"https://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{self._site}/api/v3"

    def _find(self, branch: str, base: str) -> Iterator[Request]:
        owner = self.api.get(self._repo, _Repository).owner.login  # after a transfer, not the one in the remote
        query = {"state": "all", "head": f"{owner}:{branch}", "base": base, **_PAGE}
        for page in self.api.pages(f"{self._repo}/pulls", list[Pull], query):
            yield from (pull.request() for pull in page if pull.joins(branch, base))

    def _verdicts(self, commit: str) -> Iterator[Checks]:
        path = f"{self._repo}/commits/{segment(commit)}"
        for combined in self.api.pages(f"{path}/status", _Combined, _PAGE):
            yield from (_VERDICTS.get(status.state, "pending") for status in combined.statuses)
        for runs in self.api.pages(f"{path}/check-runs", _Runs, _PAGE):
            yield from (_VERDICTS.get(run.conclusion, "pending") for run in runs.check_runs)

    def _merge(self, number: int, commit: str) -> None:
        reason = "the repository allows no way of merging"
        for method in self.api.get(self._repo, _Repository).methods():
            wanted = {"sha": commit, "merge_method": method}
            try:
                answer = self.api.call("PUT", f"{self._repo}/pulls/{number}/merge", wanted, judged=(405, 409, 422))
            except ApiRefusal as refusal:
                reason = refusal.said
                if "base branch was modified" in reason.lower():
                    raise NotYet(reason) from None
                if refusal.status == 405 and any(words in reason for words in _WRONG_METHOD):
                    continue
                break
            result = self.api.read(answer, _Merged)
            if result.merged:
                return
            raise NotMerged("the forge took the call and did not merge")
        raise NotMerged(reason)
