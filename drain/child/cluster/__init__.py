"""Running a child or a watch on a Dask cluster. Only `launch`, `task` and `channel` import Dask, an extra."""

from collections.abc import Sequence
from importlib.util import find_spec

from drain.child.program import ChildRequest, ChildResult
from drain.results.model import Case, SuiteResult
from drain.workspace.errors import Unavailable
from drain.workspace.workspace import DeskWorkspace


def run(workspace: DeskWorkspace, commit: str, request: ChildRequest, result: ChildResult) -> None:
    """Run the child as `program.run` does, but in a checkout that a worker of the cluster makes for itself."""
    _require_dask(request.named_worker.name)
    from drain.child.cluster import launch

    launch.run(workspace, commit, request, result)


def run_suite(workspace: DeskWorkspace, commit: str, command: str, only: Sequence[Case] | None) -> SuiteResult:
    """Run `setup` and a command on a commit of the base, on a worker of the cluster. Raises SetupFails."""
    _require_dask(None)
    from drain.child.cluster import launch

    return launch.run_suite(workspace, commit, command, only)


def _require_dask(worker: str | None) -> None:
    if not find_spec("distributed"):
        remedy = "in nightdesk's clone, run `pipx install --force '.[cluster]'`"
        raise Unavailable(f"`night.cluster` needs the extra nightdesk[cluster]: {remedy}", worker)
