"""What the owner allows at this moment, which may be less than when the run began.

A change to the config only takes things away from a run. What it adds waits for the next one.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from fleet.config.settings import Project, Settings


class OrdersNow(NamedTuple):
    """The config's projects by name, and what is paused, where None is the whole desk.

    If either could not be read, `problem` says why, and nothing is allowed.
    """

    projects: dict[str, Project]
    push: bool = False
    push_home: bool = False
    paused: Collection[str | None] = ()
    problem: str | None = None

    @classmethod
    def of(cls, settings: Settings) -> "OrdersNow":
        """Return what a config allows, with nothing paused."""
        return cls({project.name: project for project in settings.projects}, settings.push, settings.push_home)

    def why_left_alone(self, project: Project) -> str | None:
        """Return why no further step may be taken in a project, given as the run knows it. None if one may."""
        if self.problem:
            return self.problem
        if None in self.paused or project.name in self.paused:
            return f"{project.name} is paused"
        present = self.projects.get(project.name)
        if not present:
            return f"{project.name} is no longer in the config"
        if _location(present) != _location(project):
            return f"the config now gives {project.name} another repository or base"
        return None

    def is_push_off(self, project: Project) -> bool:
        """Whether the config says that the project does not push. One that lacks it, or is unreadable, does not say."""
        present = self.projects.get(project.name)
        if not present:
            return False
        return not (self.push if present.push is None else present.push)


class Orders:
    """Answers each question from a new look at the orders. `started` is the config that the run began with."""

    def __init__(self, started: Settings, look: Callable[[], OrdersNow] | None = None) -> None:
        self._started = started
        self.now = look or (lambda: OrdersNow.of(started))

    def why_left_alone(self, project: Project) -> str | None:
        return self.now().why_left_alone(project)

    def pushes(self, project: Project) -> bool:
        """Whether the project's new work belongs on its remote. `why_no_push` says whether it may go there now."""
        return self._started.pushes(project) and not self.now().is_push_off(project)

    def why_no_push(self, project: Project) -> str | None:
        """Return why nothing may be written to the project's remote or its forge now, or None if it may."""
        now = self.now()
        if now.is_push_off(project) or not self._started.pushes(project):
            return "`push` is off"
        return now.why_left_alone(project)

    def auto_merge(self, project: Project) -> set[str]:
        """Return the classes whose requests may merge by themselves now."""
        present = self.now().projects.get(project.name)
        if not present or self.why_no_push(project):
            return set()
        return set(project.auto_merge).intersection(present.auto_merge)

    def pushes_home(self) -> bool:
        now = self.now()
        return self._started.push_home and now.push_home and None not in now.paused


def _location(project: Project) -> tuple[str | None, ...]:
    return project.path, project.url, project.remote, project.base
