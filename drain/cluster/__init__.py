"""Running a child on a Dask cluster. Only `launch`, `task` and `line` import Dask, which is an extra."""

from importlib.util import find_spec

from drain.bench import Bench
from drain.child import Left, Order
from drain.shift import Unavailable


def run(bench: Bench, order: Order, left: Left) -> None:
    """Like `child.run`, with a checkout that a worker of the cluster makes for itself."""
    if not find_spec("distributed"):
        mend = "in nightdesk's clone, run `pipx install --force '.[cluster]'`"
        raise Unavailable(f"`night.cluster` needs the extra nightdesk[cluster]: {mend}", order.hand.name)
    from drain.cluster import launch

    launch.run(bench, order, left)
