"""A project as the desk sees it now: its mirror, and the commit that work starts from."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from drain.workspace.remote import Remote
from fleet import files
from fleet.config.settings import Project, Settings
from fleet.errors import DeskError
from fleet.git.clone import Clone
from fleet.git.command import Git
from fleet.git.mirror import Mirror
from fleet.home import Home
from lenses.target import Target


def sync_lock(home: Home) -> AbstractContextManager[None]:
    """git fails the second of two fetches into one mirror."""
    return files.locked(home.root / ".sync.lock")


class Base(NamedTuple):
    project: Project
    mirror: Mirror
    clone: Clone | None
    branch: str
    commit: str
    settings: Settings
    remote: Remote | None = None

    @classmethod
    def sync(cls, home: Home, settings: Settings, project: Project, *, pushed: bool | None = None) -> "Base":
        """Raises DeskError, with the cause, for a project that cannot be worked.

        A project that pushes has a `remote`, and its base is the remote's. `pushed` asks for the base of a review
        that was made under the other setting.
        """
        with sync_lock(home):
            return cls._sync(home, settings, project, pushed)

    @classmethod
    def _sync(cls, home: Home, settings: Settings, project: Project, pushed: bool | None) -> "Base":
        clone = Clone(Path(project.path)) if project.path else None
        remote = Remote(project, clone, settings) if (settings.pushes(project) if pushed is None else pushed) else None
        env = remote.environment if remote else None
        if clone:
            mirror = Mirror.borrowing(home, project.name, clone.common_dir, clone.object_format)
            if not remote:
                return cls(project, mirror, clone, *clone.base(project.base), settings)
            with remote.explained():
                default = mirror.follow(remote.url, env)
        else:
            assert project.url
            with remote.explained() if remote else nullcontext():
                mirror, default = Mirror.fetching(home, project.name, project.url, env)
        if not (name := project.base or default):
            raise DeskError("cannot tell the remote's default branch: set 'base' in the config")
        if not (tip := mirror.git.commit(f"refs/remotes/origin/{name}")):
            raise DeskError(f"the remote has no branch {name!r}")
        return cls(project, mirror, clone, name, tip, settings, remote)

    @property
    def shelf(self) -> Git:
        """Where local reviews become branches."""
        return self.clone.git if self.clone else self.mirror.git

    def fetched(self, branch: str) -> str | None:
        """Where a branch of the remote was at the sync."""
        return self.mirror.git.commit(f"refs/remotes/origin/{branch}")

    def target(self, commit: str | None = None) -> Target:
        return Target(self.project, self.mirror.git, commit or self.commit, self.settings)
