"""Scanning on request, outside any night. The records here are `scan --json`, and so are public."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from fleet import config, discovery
from fleet.errors import BadInput, DeskError
from fleet.files import printable
from fleet.git import Git, GitError
from fleet.home import Home
from fleet.settings import Project, Settings
from lenses import policy
from lenses.model import Finding, Skip
from lenses.registry import CLASSES
from lenses.scan import Target, scan_all


class Mend(Struct):
    path: str
    text: str


class Found(Struct):
    project: str
    cls: str = field(name="class")
    action: Literal["file", "report"]
    file: str
    line: int
    subject: str
    message: str
    repair: Mend | None


class NotSeen(Struct):
    project: str
    cls: str = field(name="class")
    reason: str
    file: str | None = None


class Survey(Struct):
    findings: list[Found] = []
    skipped: list[NotSeen] = []


def survey(home: Home | None, paths: list[Path], rev: str | None, classes: Collection[str] | None) -> Survey:
    """With no paths, the config's projects; with no config either, the repository that holds the current folder."""
    configured = home is not None and home.config.exists()
    settings = config.load(home) if home and configured else Settings(projects=[])
    result, targets = Survey(), []
    named = (_project(settings, path.expanduser()) for path in paths or ([] if configured else [Path()]))
    projects = list({project.path: project for project in named}.values())
    for project in projects or settings.projects:
        try:
            targets.append(_at_path(settings, project, rev) if projects else _at_base(home, settings, project, rev))
        except BadInput:
            raise
        except DeskError as error:
            result.skipped += [NotSeen(project.name, cls, printable(str(error))) for cls in sorted(classes or CLASSES)]
    for target, scan in zip(targets, scan_all(targets, classes, home.cache if home else None), strict=True):
        name, outcome = target.project.name, policy.sort(scan.findings, settings, target.project)
        result.findings += [_found(name, finding, "file") for finding in outcome.filed]
        result.findings += [_found(name, finding, "report") for finding in outcome.reported]
        result.skipped += [_not_seen(name, skip) for skip in scan.skips]
    return result


def _project(settings: Settings, path: Path) -> Project:
    if not path.exists():
        raise BadInput(f"{path} does not exist")
    start = path.resolve()
    root = next((f for f in (start, *start.parents) if discovery.is_repository(f)), None)
    if not root:
        raise BadInput(f"{path} is not in a git repository")
    enrolled = settings.project_at(root)
    if enrolled and enrolled.path and Path(enrolled.path).resolve() == root:
        return enrolled
    return Project(path=str(root), name=config.default_name(str(root)))


def _at_path(settings: Settings, project: Project, rev: str | None) -> Target:
    git = Git(Path(project.path or ""))
    try:
        commit = git.commit(rev or "HEAD")
    except GitError as error:
        raise DeskError(f"{project.path}: {error.cause}") from None
    if commit:
        return Target(project, git, commit, settings)
    if rev:
        raise BadInput(f"{project.path} has no commit {rev!r}")
    raise DeskError(f"{project.path} is empty: it has no commits yet")


def _at_base(home: Home | None, settings: Settings, project: Project, rev: str | None) -> Target:
    from drain.base import Base

    assert home
    base = Base.sync(home, settings, project)
    commit = (base.shelf.commit(rev) or base.shelf.commit(f"origin/{rev}")) if rev else base.commit
    if not commit:
        raise DeskError(f"it has no commit {rev!r}")
    return base.target(commit)


def _found(project: str, finding: Finding, action: Literal["file", "report"]) -> Found:
    repair = Mend(printable(finding.repair.path), printable(finding.repair.text)) if finding.repair else None
    file, subject, message = map(printable, (finding.file, finding.subject, finding.message))
    return Found(project, finding.cls, action, file, finding.line, subject, message, repair)


def _not_seen(project: str, skip: Skip) -> NotSeen:
    return NotSeen(project, skip.cls, printable(skip.reason), skip.file and printable(skip.file))
