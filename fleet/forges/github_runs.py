"""The workflow runs and check runs of a commit on GitHub."""

from msgspec import Struct

from fleet.forges.adapter import quote_segment
from fleet.forges.api import ApiRefusal, ForgeApi

_PAGE_SIZE = {"per_page": "100"}


class WorkflowRun(Struct):
    conclusion: str | None
    id: int = 0
    workflow_id: int = 0
    event: str = ""
    head_branch: str | None = None
    check_suite_id: int | None = None


class _WorkflowRunPage(Struct):
    workflow_runs: list[WorkflowRun]


class _Output(Struct, frozen=True):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class _App(Struct):
    slug: str = ""


class _Suite(Struct):
    id: int


class CheckRun(Struct):
    conclusion: str | None
    id: int = 0
    name: str = ""
    output: _Output = _Output()
    app: _App | None = None
    check_suite: _Suite | None = None


class _CheckRunPage(Struct):
    check_runs: list[CheckRun]


def list_workflow_runs(api: ForgeApi, repo_path: str, commit: str) -> list[WorkflowRun]:
    """Return a commit's workflow runs. Raises ApiRefusal if the token may not read Actions, or the server has none."""
    query = {"head_sha": commit, **_PAGE_SIZE}
    pages = api.pages(f"{repo_path}/actions/runs", _WorkflowRunPage, query, refusals=(403, 404))
    return [run for page in pages for run in page.workflow_runs]


def list_check_runs(api: ForgeApi, repo_path: str, commit: str) -> list[CheckRun]:
    """Return a commit's check runs, without the jobs that a later run of their workflow did again.

    GitHub lists the latest of each suite, and every run of a workflow is a suite of its own.
    """
    pages = api.pages(f"{repo_path}/commits/{quote_segment(commit)}/check-runs", _CheckRunPage, _PAGE_SIZE)
    checks = [check for page in pages for check in page.check_runs]
    if len({check.name for check in checks}) == len(checks):
        return checks
    try:
        runs = list_workflow_runs(api, repo_path, commit)
    except ApiRefusal:
        return checks
    run_of_suite = {run.check_suite_id: run for run in runs}
    standing = []
    jobs = []
    latest_run_id: dict[object, int] = {}
    for check in checks:
        run = run_of_suite.get(check.check_suite.id) if check.check_suite else None
        if run is None or check.conclusion == "skipped":  # A skipped job replaces no result.
            standing.append(check)
            continue
        job = (run.workflow_id, run.event, run.head_branch, check.name)
        latest_run_id[job] = max(run.id, latest_run_id.get(job, 0))
        jobs.append((job, run.id, check))
    return standing + [check for job, run_id, check in jobs if run_id == latest_run_id[job]]
