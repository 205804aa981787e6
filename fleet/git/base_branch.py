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


def comes_from_remote(*, has_clone: bool, pushes: bool) -> bool:
    """Whether the base is a branch of the remote, and not of the owner's clone.

    Work that is pushed starts from the remote's branch, since that is where it will be merged.
    """
    return pushes or not has_clone


def in_clone(clone: Clone, configured: str | None) -> BaseBranch:
    """Return the base in the owner's clone."""
    if clone.is_empty:
        raise DeskError("it is empty, with no commits yet")
    name = configured or clone.sure_default() or clone.current()
    if not name:
        raise DeskError("cannot tell its default branch: set 'base' in the config")
    commit = clone.tip_of(name)
    if not commit:
        raise DeskError(f"it has no branch {name!r}")
    return BaseBranch(name, commit)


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
