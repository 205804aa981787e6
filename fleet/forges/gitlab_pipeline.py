"""The pipeline that GitLab files under a merge request."""

from msgspec import Struct

from fleet.forges.api import ForgeApi


class HeadPipeline(Struct):
    """`project_id` is the fork's for a pipeline that ran there."""

    id: int
    status: str
    sha: str
    ref: str | None = None
    project_id: int | None = None


class _Request(Struct):
    head_pipeline: HeadPipeline | None = None


class _Commit(Struct):
    parent_ids: list[str]


def head_pipeline(api: ForgeApi, project_path: str, number: int) -> HeadPipeline | None:
    """Return a request's latest pipeline. After a push, that is the earlier head's until GitLab has made a new one."""
    return api.get(f"{project_path}/merge_requests/{number}", _Request).head_pipeline


def has_tested(api: ForgeApi, project_path: str, pipeline: HeadPipeline, commit: str) -> bool:
    """Whether a pipeline ran on a commit, or on GitLab's merge of it into the base."""
    if pipeline.sha == commit:
        return True
    if not (pipeline.ref or "").endswith(("/merge", "/train")):
        return False
    return commit in api.get(f"{project_path}/repository/commits/{pipeline.sha}", _Commit).parent_ids
