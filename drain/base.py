"""A project as the desk sees it now: its mirror, and the commit that work starts from."""

from pathlib import Path
from typing import NamedTuple

from fleet.clone import Clone
from fleet.errors import DeskError
from fleet.git import Git
from fleet.home import Home
from fleet.mirror import Mirror
from fleet.settings import Project, Settings
from lenses.scan import Target


class Base(NamedTuple):
    project: Project
    mirror: Mirror
    clone: Clone | None
    branch: str
    commit: str
    settings: Settings

    @classmethod
    def sync(cls, home: Home, settings: Settings, project: Project) -> "Base":
        """Raises DeskError, with the cause, for a project that cannot be worked."""
        if project.path:
            clone = Clone(Path(project.path))
            branch, commit = clone.base(project.base)
            mirror = Mirror.borrowing(home, project.name, clone.common_dir, clone.object_format)
            return cls(project, mirror, clone, branch, commit, settings)
        assert project.url
        mirror, default = Mirror.fetching(home, project.name, project.url)
        if not (name := project.base or default):
            raise DeskError("cannot tell the remote's default branch: set 'base' in the config")
        if not (tip := mirror.git.commit(f"refs/remotes/origin/{name}")):
            raise DeskError(f"the remote has no branch {name!r}")
        return cls(project, mirror, None, name, tip, settings)

    @property
    def shelf(self) -> Git:
        """Where reviews become branches."""
        return self.clone.git if self.clone else self.mirror.git

    def target(self, commit: str | None = None) -> Target:
        return Target(self.project, self.mirror.git, commit or self.commit, self.settings)
