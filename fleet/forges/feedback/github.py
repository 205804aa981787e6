"""GitHub's comments, reviews and failed checks."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec import Struct

from fleet.forges.feedback.interface import Comment, FailedJob
from fleet.forges.feedback.pulls import PullReview, PullsFeedback, Written, review_comments
from fleet.forges.github_runs import CheckRun, list_check_runs

_PAGE_SIZE = {"per_page": "100"}
_FAILED = ("failure", "error", "timed_out")  # A run that was cancelled says nothing about the work.

T = TypeVar("T")


class _IssueComment(Written, kw_only=True):
    minimized: dict[str, object] | None = None  # set once someone has hidden it


class _LineComment(Written, kw_only=True):
    """`line` is None once the line has changed, and both lines are for a comment on a whole file."""

    path: str
    line: int | None = None
    original_line: int | None = None
    pull_request_review_id: int | None = None


class _Status(Struct):
    state: str
    context: str = ""
    description: str | None = None


class _StatusPage(Struct):
    statuses: list[_Status]


class GitHubFeedback(PullsFeedback):
    def comments(self, number: int) -> Iterator[Comment]:
        for written in self._all(f"issues/{number}/comments", list[_IssueComment]):
            if written.minimized is None:
                yield written.as_comment("comment")
        reviews = self._all(f"pulls/{number}/reviews", list[PullReview])
        yield from review_comments(reviews)
        withdrawn = {review.id for review in reviews if not review.stands}
        for comment in self._all(f"pulls/{number}/comments", list[_LineComment]):
            if comment.pull_request_review_id not in withdrawn:
                yield comment.as_comment("line")._replace(file=comment.path, line=comment.line or comment.original_line)

    def failed_jobs(self, commit: str, number: int | None = None) -> Iterator[FailedJob]:
        path = f"{self._repo_path}/commits/{commit}"
        for status_page in self._api.pages(f"{path}/status", _StatusPage, _PAGE_SIZE):
            for status in status_page.statuses:
                if status.state in _FAILED:
                    yield FailedJob(status.context, status.description or "")
        runs = list_check_runs(self._api, self._repo_path, commit)
        yield from (self._as_job(run) for run in runs if run.conclusion in _FAILED)

    def _as_job(self, run: CheckRun) -> FailedJob:
        """Return a check run as a job. One of GitHub Actions has the id of its job."""
        summary = "\n".join(filter(None, [run.output.title, run.output.summary, run.output.text]))
        is_action = run.app is not None and run.app.slug == "github-actions"
        return FailedJob(run.name, summary, f"{self._repo_path}/actions/jobs/{run.id}/logs" if is_action else None)

    def _all(self, path: str, shape: type[list[T]]) -> list[T]:
        return [item for page in self._api.pages(f"{self._repo_path}/{path}", shape, _PAGE_SIZE) for item in page]
