"""The commit that a scan looks at, with its project and the config."""

from typing import NamedTuple

from fleet.config.settings import Project, Settings
from fleet.git.command import Git


class Target(NamedTuple):
    """One commit of a project. `commit` is a full object id, never a name that could move.

    If it `is_judged`, its findings are compared with those of some work, so an answer that can age must be recent.
    """

    project: Project
    git: Git
    commit: str
    settings: Settings = Settings(projects=[])
    is_judged: bool = False
