"""Gitea's and Forgejo's comments, reviews and failed statuses."""

import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct

from fleet.forges.api import ApiRefusal
from fleet.forges.feedback.interface import Comment, FailedJob
from fleet.forges.feedback.pulls import WRITERS, PullReview, PullsFeedback, User, Written, review_comments
from fleet.forges.interface import ForgeError

_PAGE_SIZE = {"limit": "50"}
_EVENT_SUFFIX = re.compile(r" \((push|pull_request\w*)\)$")  # Actions names a status `WORKFLOW / JOB (EVENT)`.


class _LineComment(Written, kw_only=True):
    """`position` is a line of the new file, or 0 for a removed line, which `original_position` then gives."""

    path: str
    position: int = 0
    original_position: int = 0
    resolver: dict[str, object] | None = None


class _Status(Struct):
    status: str
    context: str = ""
    description: str = ""
    target_url: str = ""


class _StatusPage(Struct):
    statuses: list[_Status] | None


class _Run(Struct):
    id: int


class _RunPage(Struct):
    workflow_runs: list[_Run] | None


class _Job(Struct):
    id: int
    name: str
    conclusion: str = ""
    html_url: str = ""


class _JobPage(Struct):
    jobs: list[_Job] | None


class _Team(Struct):
    id: int
    units_map: dict[str, str] | None = None


class GiteaFeedback(PullsFeedback):
    def comments(self, number: int) -> Iterator[Comment]:
        for written in self._api.get(f"{self._repo_path}/issues/{number}/comments", list[Written]):  # It has no pages.
            yield written.as_comment("comment")
        path = f"{self._repo_path}/pulls/{number}/reviews"
        pages = self._api.pages(path, list[PullReview], _PAGE_SIZE, linked=False)
        reviews = [review for page in takewhile(bool, pages) for review in page]
        _undo_implied_dismissals(reviews)
        yield from review_comments(reviews)
        for review in reviews:
            if review.stands and review.comments_count:
                yield from self._line_comments(f"{path}/{review.id}/comments")

    def may_write(self, account: str) -> bool | None:
        """Gitea's answer leaves out a team's right to the code, so a no is checked against the teams."""
        is_writer = super().may_write(account)
        if is_writer is not False:
            return is_writer
        # Every writer may be assigned, and so may some readers.
        if User(account) not in self._api.get(f"{self._repo_path}/assignees", list[User]):
            return False
        try:
            return any(User(account) in page for page in self._pages_of_team_writers())
        except ApiRefusal as refusal:
            return False if refusal.status == 405 else None  # With 405, no organisation owns the repository.

    def _pages_of_team_writers(self) -> Iterator[list[User]]:
        response = self._api.call("GET", f"{self._repo_path}/teams", refusals=(403, 404, 405))
        for team in self._api.decode(response, list[_Team]):
            if (team.units_map or {}).get("repo.code") in WRITERS:
                path = f"/teams/{team.id}/members"
                yield from takewhile(
                    bool, self._api.pages(path, list[User], _PAGE_SIZE, linked=False, refusals=(403, 404))
                )

    def failed_jobs(self, commit: str, number: int | None = None) -> Iterator[FailedJob]:
        pages = self._api.pages(f"{self._repo_path}/commits/{commit}/status", _StatusPage, _PAGE_SIZE, linked=False)
        statuses = [status for page in takewhile(lambda page: page.statuses, pages) for status in page.statuses or []]
        failed = [status for status in statuses if status.status in ("failure", "error")]
        jobs = self._failed_actions(commit) if failed else []
        for status in failed:
            name = _EVENT_SUFFIX.sub("", status.context)
            same_page = [job for job in jobs if job.html_url.endswith(status.target_url)]  # Workflows share job names.
            logs = [
                f"{self._repo_path}/actions/jobs/{job.id}/logs" for job in same_page if name.endswith(f" / {job.name}")
            ]
            yield FailedJob(name, status.description, logs[0] if logs else None)

    def _line_comments(self, path: str) -> Iterator[Comment]:
        for comment in self._api.get(path, list[_LineComment]):
            if not comment.resolver:
                line = comment.position or comment.original_position or None
                yield comment.as_comment("line")._replace(file=comment.path, line=line)

    def _failed_actions(self, commit: str) -> list[_Job]:
        """Return the failed jobs of Actions. Gitea lists runs only from 1.25, and only for a repository's owners."""
        path = f"{self._repo_path}/actions/runs"
        jobs = []
        try:
            for run in self._api.get(path, _RunPage, head_sha=commit, **_PAGE_SIZE).workflow_runs or []:
                jobs += self._api.get(f"{path}/{run.id}/jobs", _JobPage, **_PAGE_SIZE).jobs or []
        except ForgeError:
            return []
        return [job for job in jobs if job.conclusion == "failure"]


def _undo_implied_dismissals(reviews: list[PullReview]) -> None:
    """Let a review stand that Gitea dismissed only because its author has asked for more changes since."""
    requests = [review for review in reviews if review.state == "REQUEST_CHANGES" and review.stands]
    for review in reviews:
        if any(later.user == review.user and later.id > review.id for later in requests):
            review.dismissed = False
