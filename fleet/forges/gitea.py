"""Gitea and Forgejo."""

from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct

from fleet.forges.adapter import NotYet, segment
from fleet.forges.api import ApiRefusal
from fleet.forges.interface import Checks, NotMerged, Request
from fleet.forges.pulls import Pull, Pulls

_PAGE = {"limit": "50"}
_VERDICTS: dict[str, Checks] = {
    "success": "passed",
    "skipped": "none",
    "failure": "failed",
    "error": "failed",
    "warning": "failed",
}


class _Status(Struct):
    status: str


class _Combined(Struct):
    statuses: list[_Status] | None


class _Repository(Struct):
    default_merge_style: str = "merge"
    allow_merge_commits: bool = True
    allow_squash_merge: bool = False
    allow_rebase: bool = False
    allow_rebase_explicit: bool = False
    allow_fast_forward_only_merge: bool = False

    def style(self) -> str:
        styles = {
            "merge": self.allow_merge_commits,
            "squash": self.allow_squash_merge,
            "rebase": self.allow_rebase,
            "rebase-merge": self.allow_rebase_explicit,
            "fast-forward-only": self.allow_fast_forward_only_merge,
        }
        for style in (self.default_merge_style, *styles):
            if styles.get(style):
                return style
        raise NotMerged("the repository allows no way of merging")


class Gitea(Pulls):
    git_user = "oauth2"

    def _usual_root(self) -> str:
        return f"{self._site}/api/v1"

    def _find(self, branch: str, base: str) -> Iterator[Request]:
        """The list cannot be narrowed to a branch, so it is read only where the direct answer is not enough."""
        try:
            answer = self.api.call("GET", f"{self._repo}/pulls/{segment(base)}/{segment(branch)}", judged=(404,))
        except ApiRefusal:
            state = "open"  # older servers lack that endpoint
        else:
            pull = self.api.read(answer, Pull)
            if pull.state == "open" and pull.joins(branch, base):
                yield pull.request()
                return
            state = "all"  # it gives the oldest, which may have a successor
        pages = self.api.pages(f"{self._repo}/pulls", list[Pull], {"state": state, **_PAGE}, linked=False)
        yield from (pull.request() for page in takewhile(bool, pages) for pull in page if pull.joins(branch, base))

    def _verdicts(self, commit: str) -> Iterator[Checks]:
        for page in self.api.pages(f"{self._repo}/commits/{segment(commit)}/status", _Combined, _PAGE, linked=False):
            if not page.statuses:
                return
            yield from (_VERDICTS.get(status.status, "pending") for status in page.statuses)

    def _merge(self, number: int, commit: str) -> None:
        wanted = {"Do": self.api.get(self._repo, _Repository).style(), "head_commit_id": commit}
        try:
            self.api.call("POST", f"{self._repo}/pulls/{number}/merge", wanted, judged=(405, 409, 422, 423))
        except ApiRefusal as refusal:
            if "try again later" in refusal.said.lower():  # said of a conflict too
                raise NotYet("it conflicts with its base, or the forge is still checking that") from None
            raise NotMerged(refusal.said) from None
