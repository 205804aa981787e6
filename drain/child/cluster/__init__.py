"""Running a child on a Dask cluster. Only `launch`, `task` and `channel` import Dask, which is an extra."""

from importlib.util import find_spec

from drain.child.program import ChildRequest, ChildResult
from drain.workspace.errors import Unavailable
from drain.workspace.workspace import DeskWorkspace


def run(workspace: DeskWorkspace, request: ChildRequest, result: ChildResult) -> None:
    """Run the child as `program.run` does, but in a checkout that a worker of the cluster makes for itself."""
    if not find_spec("distributed"):
        remedy = "in nightdesk's clone, run `pipx install --force '.[cluster]'`"
        raise Unavailable(f"`night.cluster` needs the extra nightdesk[cluster]: {remedy}", request.named_worker.name)
    from drain.child.cluster import launch

    launch.run(workspace, request, result)
