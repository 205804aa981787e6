"""Scanning on request, outside any night. The Structs here are `scan --json`, and so are public."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct, field

from brief.text import plural
from fleet.config.settings import Project, Settings, default_name
from fleet.errors import BadInput, DeskError, suggest
from fleet.files import printable
from fleet.git import discovery
from fleet.git.command import Git, GitError
from fleet.home import Home
from lenses import policy
from lenses.model import Finding, Skip
from lenses.registry import lenses_for
from lenses.scan import scan_all
from lenses.target import Target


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


class Ignored(Struct):
    project: str
    path: str | None
    cls: str | None = field(name="class")
    reason: str
    count: int


class HeldBack(Struct):
    project: str
    cls: str = field(name="class")
    count: int
    reason: str


class Survey(Struct):
    findings: list[Found] = []
    skipped: list[NotSeen] = []
    ignored: list[Ignored] = []
    held_back: list[HeldBack] = []


class ProjectScan(NamedTuple):
    """One project's outcome. It has no `commit` if it could not be looked at."""

    project: Project
    commit: str | None
    outcome: policy.Sorted
    skips: list[Skip]
    held_back: list[HeldBack]


def survey(
    home: Home | None,
    paths: list[Path],
    rev: str | None,
    classes: Collection[str] | None,
    progress: Callable[[str, int, int], None],
) -> list[ProjectScan]:
    """With no paths, the config's projects; with no config either, the repository that holds the current folder.

    `progress` is told what is being waited for, how many projects are done, and of how many.
    """
    configured = home is not None and home.config.exists()
    settings = _load(home) if home and configured else Settings(projects=[])
    wanted = _known(settings, classes)
    named = (_project(settings, path.expanduser()) for path in paths or ([] if configured else [Path()]))
    projects = list({project.path: project for project in named}.values())
    looked, targets = [], []
    for project in projects or settings.projects:
        progress(f"opening {project.name}", 0, len(projects or settings.projects))
        try:
            targets.append(_at_path(settings, project, rev) if projects else _at_base(home, settings, project, rev))
        except BadInput:
            raise
        except DeskError as error:
            skips = [Skip(cls, str(error)) for cls in wanted]
            looked.append(ProjectScan(project, None, policy.sort([], settings, project), skips, []))
    scans = scan_all(targets, classes, home.cache if home else None)
    for done, target in enumerate(targets):
        progress(f"scanning {target.project.name}", done, len(targets))
        looked.append(_looked(target, *next(scans)))
    next(scans, None)  # Running it out ends its workers.
    return looked


def records(looked: list[ProjectScan]) -> Survey:
    result = Survey()
    for project, _, outcome, skips, held_back in looked:
        result.findings += [_found(project.name, finding, "file") for finding in outcome.filed]
        result.findings += [_found(project.name, finding, "report") for finding in outcome.reported]
        result.skipped += [_not_seen(project.name, skip) for skip in skips]
        result.ignored += [Ignored(project.name, r.path, r.cls, r.reason, len(found)) for r, found in outcome.ignored]
        result.held_back += held_back
    return result


def describe(rule: Ignored) -> str:
    what = plural(rule.count, f"{rule.cls} finding" if rule.cls else "finding")
    return f"{what}{f' in {rule.path}' if rule.path else ''}: {rule.reason}"


def _known(settings: Settings, classes: Collection[str] | None) -> list[str]:
    """The classes to look for. One that no lens finds is refused."""
    known = {cls for lens in lenses_for(settings, classes).values() for cls in lens.CLASSES}
    for name in classes or ():
        if name not in known:
            every = sorted(cls for lens in lenses_for(settings).values() for cls in lens.CLASSES)
            raise BadInput(f"no lens finds {name!r}; {suggest(name, every)}")
    return sorted(set(classes or known))


def _looked(target: Target, findings: list[Finding], skips: list[Skip]) -> ProjectScan:
    outcome, held_back = policy.sort(findings, target.settings, target.project), []
    for cls, count in outcome.floods.items():
        reason = f"{plural(count, f'{cls} finding')} would pass max_filed ({target.settings.max_filed})"
        held_back.append(HeldBack(target.project.name, cls, count, f"{reason}, so none is filed"))
    return ProjectScan(target.project, target.commit, outcome, skips, held_back)


def _load(home: Home) -> Settings:
    from nightdesk.runtime import config  # with YAML, a tenth of a cached scan

    return config.load(home)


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
    return Project(path=str(root), name=default_name(str(root)))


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
    from drain.workspace.base import Base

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
