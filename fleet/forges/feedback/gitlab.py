"""GitLab's notes, members and failed jobs."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec import Struct

from fleet.forges.api import ApiRefusal, ForgeApi
from fleet.forges.feedback.interface import Comment, FailedJob
from fleet.forges.gitlab_pipeline import has_tested, head_pipeline

_DEVELOPER = 30  # the lowest access level that may push
# The system notes in which GitLab records a reviewer's verdict.
_REQUESTED_CHANGES = "requested changes"
_APPROVED = "approved this merge request"

T = TypeVar("T")


class _Author(Struct):
    id: int
    username: str


class _Position(Struct):
    new_path: str | None = None
    old_path: str | None = None
    new_line: int | None = None
    old_line: int | None = None


class _Note(Struct):
    id: int
    body: str
    author: _Author
    system: bool = False
    resolved: bool | None = None
    position: _Position | None = None

    def as_comment(self) -> Comment:
        comment = Comment(f"note-{self.id}", self.author.username, str(self.author.id), self.body)
        place = self.position
        if place:
            return comment._replace(file=place.new_path or place.old_path, line=place.new_line or place.old_line)
        return comment


class _Discussion(Struct):
    notes: list[_Note]


class _Member(Struct):
    access_level: int


class _Status(Struct):
    """A job of GitLab's own CI, which has the job's id, or the status of an outside one."""

    id: int
    name: str
    status: str
    description: str | None = None
    allow_failure: bool = False


class GitLabFeedback:
    def __init__(self, api: ForgeApi, project_path: str) -> None:
        self._api = api
        self._project_path = project_path

    def comments(self, number: int) -> Iterator[Comment]:
        discussions = self._all(f"{self._project_path}/merge_requests/{number}/discussions", list[_Discussion])
        notes = [note for discussion in discussions for note in discussion.notes]
        approvals = [note for note in notes if note.system and note.body == _APPROVED]
        for note in notes:
            if not note.system and not note.resolved:
                yield note.as_comment()
            elif note.system and note.body == _REQUESTED_CHANGES:
                has_approved_since = any(other.author == note.author and other.id > note.id for other in approvals)
                if not has_approved_since:
                    yield note.as_comment()._replace(text="", requests_changes=True)

    def may_write(self, account: str) -> bool | None:
        try:
            response = self._api.call("GET", f"{self._project_path}/members/all/{account}", refusals=(403, 404))
        except ApiRefusal as refusal:
            return False if refusal.status == 404 else None
        return self._api.decode(response, _Member).access_level >= _DEVELOPER

    def post(self, number: int, text: str) -> None:
        self._api.call("POST", f"{self._project_path}/merge_requests/{number}/notes", {"body": text})

    def failed_jobs(self, commit: str, number: int | None = None) -> Iterator[FailedJob]:
        statuses = self._all(f"{self._project_path}/repository/commits/{commit}/statuses", list[_Status])
        jobs = _failed_jobs(statuses, self._project_path)
        if number:
            jobs |= self._failed_jobs_of_request(number, commit)
        yield from jobs.values()

    def _failed_jobs_of_request(self, number: int, commit: str) -> dict[str, FailedJob]:
        """Return the failed jobs of the request's own pipeline, which may have run on a merge or in a fork."""
        pipeline = head_pipeline(self._api, self._project_path, number)
        if not pipeline or not has_tested(self._api, self._project_path, pipeline, commit):
            return {}
        project_path = f"/projects/{pipeline.project_id}" if pipeline.project_id else self._project_path
        return _failed_jobs(self._all(f"{project_path}/pipelines/{pipeline.id}/jobs", list[_Status]), project_path)

    def _all(self, path: str, shape: type[list[T]]) -> list[T]:
        pages = self._api.pages(path, shape, {"per_page": "100"})
        return [item for page in pages for item in page]


def _failed_jobs(statuses: list[_Status], project_path: str) -> dict[str, FailedJob]:
    """Return, by name, the jobs whose latest run failed and was not allowed to."""
    latest = {status.name: status for status in sorted(statuses, key=lambda status: status.id)}
    return {
        name: FailedJob(name, status.description or "", f"{project_path}/jobs/{status.id}/trace")
        for name, status in latest.items()
        if status.status == "failed" and not status.allow_failure
    }
