"""Whether each project can be reached, and has its base. Nothing is fetched or written."""

from collections.abc import Iterator
from pathlib import Path

from fleet.config.settings import Project, Settings
from fleet.errors import DeskError
from fleet.git.clone import Clone
from fleet.git.command import Git
from fleet.home import Home
from nightdesk.doctor.result import CheckResult


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if not settings.projects:
        yield CheckResult("warn", "No project is enrolled.", "Run `nightdesk init PATH`.")
    for project in settings.projects:
        try:
            yield CheckResult("ok", f"{project.name}: work starts from {_base(home, project)}.")
        except DeskError as error:
            mend = f"Mend the repository, or correct its `{'path' if project.path else 'url'}` or `base` in the config."
            yield CheckResult("fail", f"{project.name}: {str(error).rstrip('.')}.", mend)


def _base(home: Home, project: Project) -> str:
    if project.path:
        return Clone(Path(project.path)).base(project.base)[0]
    assert project.url
    ref = f"refs/heads/{project.base}" if project.base else "HEAD"
    if not (words := Git(home.root).text("ls-remote", "--symref", "--end-of-options", project.url, ref).split()):
        raise DeskError(f"the remote has no branch {project.base!r}" if project.base else "the remote is empty")
    if not project.base and words[0] != "ref:":
        raise DeskError("cannot tell the remote's default branch")
    return project.base or words[1].removeprefix("refs/heads/")
