"""Checks that each project can be reached, and has its base. Nothing is fetched or written."""

from collections.abc import Iterator
from pathlib import Path

from drain.workspace import cures, former_bases
from drain.workspace.remote import Remote
from fleet.config.settings import Project, Settings
from fleet.errors import DeskError
from fleet.git import base_branch
from fleet.git.clone import Clone
from fleet.git.mirror import Mirror
from fleet.home import Home
from nightdesk.doctor.result import CheckResult


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if not settings.projects:
        yield CheckResult("warn", "No project is enrolled.", "Run `nightdesk init PATH`.")
    for project in settings.projects:
        try:
            branch = _find_base(home, settings, project)
            lag = _find_lag(settings, project, branch.name)
        except DeskError as error:
            cure = cures.for_repository(project, error)
            yield CheckResult("fail", f"{project.name}: {str(error).rstrip('.')}.", cure)
        else:
            yield CheckResult("ok", f"{project.name}: work starts from {branch.name}.")
            if lag:
                yield CheckResult("warn", f"{project.name}: {lag.describe()}.", "Pull, or set `push: true`.")


def _find_lag(settings: Settings, project: Project, name: str) -> base_branch.Lag | None:
    if not project.path or settings.pushes(project):
        return None
    return base_branch.find_lag(Clone(Path(project.path)), name, project.base)


def _find_base(home: Home, settings: Settings, project: Project) -> base_branch.BaseBranch:
    """Return the branch that a night would start from. Where that is the remote's, the remote is only asked."""
    clone = Clone(Path(project.path)) if project.path else None
    pushes = settings.pushes(project)
    if clone and not base_branch.comes_from_remote(has_clone=True, pushes=pushes):
        last_names = (former_bases.last_local_name(mirror) for mirror in Mirror.existing(home, project.name))
        return base_branch.in_clone(clone, project.base, next(filter(None, last_names), None))
    if pushes:
        remote = Remote(project, clone, settings)
        with remote.explained():
            return base_branch.on_remote(home.root, remote.url, project.base, remote.environment)
    assert project.url, "a project has either a path or a url"
    return base_branch.on_remote(home.root, project.url, project.base)
