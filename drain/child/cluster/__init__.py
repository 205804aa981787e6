"""Running a child on a Dask cluster. Only `launch`, `task` and `line` import Dask, which is an extra."""

from importlib.util import find_spec

from drain.child.program import ChildRequest, ChildResult
from drain.workspace.context import Unavailable
from drain.workspace.workspace import DeskWorkspace


def run(workspace: DeskWorkspace, order: ChildRequest, left: ChildResult) -> None:
    """Like `child.run`, with a checkout that a worker of the cluster makes for itself."""
    if not find_spec("distributed"):
        mend = "in nightdesk's clone, run `pipx install --force '.[cluster]'`"
        raise Unavailable(f"`night.cluster` needs the extra nightdesk[cluster]: {mend}", order.hand.name)
    from drain.child.cluster import launch

    launch.run(workspace, order, left)
