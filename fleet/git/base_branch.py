"""The base: which branch of a project or a pack the desk starts from, and where that branch is now.

`comes_from_remote` says whose branch it is. The config's `base` names it, or else it is that repository's default
branch. Each function that finds it raises DeskError, with the cause, where there is no such branch.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fleet.errors import DeskError
from fleet.git.clone import Clone
from fleet.git.command import Environment
from fleet.git.mirror import Mirror
from fleet.git.remote_branches import list_remote_branches


class BaseBranch(NamedTuple):
    name: str
    commit: str


class Lag(NamedTuple):
    """How many `commits` a local base lacks of its `upstream`, which was at `commit` when the owner last fetched."""

    base: str
    upstream: str
    commit: str
    commits: int

    def describe(self) -> str:
        amount = "1 commit" if self.commits == 1 else f"{self.commits} commits"
        return f"{self.base} is {amount} behind {self.upstream}, which the desk does not see until you pull"


def comes_from_remote(*, has_clone: bool, pushes: bool) -> bool:
    """Whether the base is a branch of the remote, and not of the owner's clone.

    Work that is pushed starts from the remote's branch, since that is where it will be merged.
    """
    return pushes or not has_clone


def in_clone(clone: Clone, configured: str | None, last_base: str | None = None) -> BaseBranch:
    """Return the base in the owner's clone. `last_base` is the branch that the desk last used there."""
    if clone.is_empty:
        raise DeskError("it is empty, with no commits yet")
    name = configured or clone.sure_default(last_base) or clone.current()
    if not name:
        raise DeskError("cannot tell its default branch: set 'base' in the config")
    new_name = clone.new_name_of(configured) if configured else None
    if new_name:  # Origin's branch of the old name would be a stale stand-in.
        raise DeskError(f"it has no branch {name!r}, which was renamed to {new_name!r}: change 'base' in the config")
    commit = clone.tip_of(name)
    if not commit:
        raise DeskError(f"it has no branch {name!r}")
    return BaseBranch(name, commit)


def find_lag(clone: Clone, name: str, configured: str | None) -> Lag | None:
    """Return how far the clone's base is behind what the owner has fetched, or None if it is not.

    The upstream is never used in its place, since it may hold what the owner has just purged.
    """
    tip = clone.tip_of(name)
    for upstream, commit in clone.fetched_upstreams(name, is_default=not configured).items():
        if tip and commit != tip:
            count = int(clone.git.text("rev-list", "--count", commit, f"^{tip}", "--"))
            if count:
                return Lag(name, upstream, commit, count)
    return None


def in_mirror(mirror: Mirror, configured: str | None, default: str | None) -> BaseBranch:
    """Return the remote's base as `mirror` last fetched it. `default` is the branch that the fetch returned."""
    return _choose_remote_branch(configured, default, mirror.fetched)


def on_remote(folder: Path, url: str, configured: str | None, env: Environment = None) -> BaseBranch:
    """Return the remote's base by asking the remote. git runs in `folder`, and fetches and writes nothing."""
    branches = list_remote_branches(folder, url, env)
    return _choose_remote_branch(configured, branches.default, branches.commits.get)


def _choose_remote_branch(
    configured: str | None, default: str | None, find_commit: Callable[[str], str | None]
) -> BaseBranch:
    name = configured or default
    if not name:
        raise DeskError("cannot tell the remote's default branch: set 'base' in the config")
    commit = find_commit(name)
    if not commit:
        raise DeskError(f"the remote has no branch {name!r}")
    return BaseBranch(name, commit)
