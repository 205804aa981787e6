"""Running the lenses over the repositories that `scan` was given. Nothing is filed."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fleet.config.settings import Project, Settings, default_name
from fleet.errors import BadInput, DeskError, suggest
from fleet.git import discovery
from fleet.git.command import Git, GitError
from fleet.home import Home
from lenses import policy
from lenses.model import Skip
from lenses.registry import lenses_for
from lenses.scan import scan_all
from lenses.target import Target

# Is told what is being waited for, how many projects are done, and how many there are.
ShowProgress = Callable[[str, int, int], None]


class ProjectScan(NamedTuple):
    """What the lenses found in one project. It has no `commit` if the project could not be opened."""

    project: Project
    commit: str | None
    findings: policy.SortedFindings
    skips: list[Skip]
    max_filed: int


def scan_projects(
    home: Home | None, paths: list[Path], *, rev: str | None, classes: Collection[str] | None, progress: ShowProgress
) -> list[ProjectScan]:
    """Scan the repositories at `paths` at their HEAD, or with no paths the config's projects at their base.

    With no config either, it scans the repository that holds the current folder. With no home there is no cache.
    """
    if home and not home.root.exists():
        with suppress(OSError):
            home.create()  # for the cache
    settings = _load_settings(home)
    if settings is None:
        settings = Settings(projects=[])
        paths = paths or [Path()]
    wanted_classes = _classes_to_scan(settings, classes)
    projects = _projects_at(settings, paths) if paths else settings.projects

    results = []
    targets = []
    for project in projects:
        progress(f"opening {project.name}", 0, len(projects))
        try:
            target = (
                _target_in_clone(settings, project, rev) if paths else _target_at_base(home, settings, project, rev)
            )
        except BadInput:
            raise
        except DeskError as error:
            skips = [Skip(cls, str(error)) for cls in wanted_classes]
            results.append(
                ProjectScan(project, None, policy.sort_findings([], settings, project), skips, settings.max_filed)
            )
        else:
            targets.append(target)

    scans = scan_all(targets, classes, home.cache if home else None)
    for done, target in enumerate(targets):
        progress(f"scanning {target.project.name}", done, len(targets))
        findings, skips = next(scans)
        sorted_findings = policy.sort_findings(findings, target.settings, target.project)
        results.append(ProjectScan(target.project, target.commit, sorted_findings, skips, settings.max_filed))
    next(scans, None)  # Running the generator out ends its worker processes.
    return results


def _load_settings(home: Home | None) -> Settings | None:
    """Return the home's settings, or None if there is no config."""
    if not home or not home.config.exists():
        return None
    from nightdesk.runtime import config  # A scan without a config need not import its reader.

    return config.load(home)


def _classes_to_scan(settings: Settings, classes: Collection[str] | None) -> list[str]:
    """Return the classes that were asked for, or else all. Raises BadInput for one that no lens finds."""
    known = _known_classes(settings, classes)
    for name in classes or ():
        if name not in known:
            raise BadInput(f"no lens finds {name!r}; {suggest(name, sorted(_known_classes(settings, None)))}")
    return sorted(set(classes or known))


def _known_classes(settings: Settings, classes: Collection[str] | None) -> set[str]:
    """Return every class of the lenses that find any of `classes`. Only those lenses are imported."""
    return {cls for lens in lenses_for(settings, classes).values() for cls in lens.CLASSES}


def _projects_at(settings: Settings, paths: list[Path]) -> list[Project]:
    """Return the project that holds each path. Two paths into one repository give it once."""
    projects = [_project_at(settings, path.expanduser()) for path in paths]
    return list({project.path: project for project in projects}.values())


def _project_at(settings: Settings, path: Path) -> Project:
    """Return the repository that holds `path`: as the config has it if it is enrolled, else with the defaults."""
    if not path.exists():
        raise BadInput(f"{path} does not exist")
    start = path.resolve()
    root = next(filter(discovery.is_repository, (start, *start.parents)), None)
    if not root:
        raise BadInput(f"{path} is not in a git repository")
    enrolled = settings.project_at(root)
    if enrolled and enrolled.path and Path(enrolled.path).resolve() == root:
        return enrolled
    return Project(path=str(root), name=default_name(str(root)))


def _target_in_clone(settings: Settings, project: Project, rev: str | None) -> Target:
    """Return the clone's HEAD, or its `rev`, to be scanned."""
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


def _target_at_base(home: Home | None, settings: Settings, project: Project, rev: str | None) -> Target:
    """Return the commit that a night would start from, or the project's `rev`, to be scanned."""
    from drain.workspace.base import Base  # A scan of paths needs nothing of the drain.

    assert home, "only a home's config lists projects"
    base = Base.sync(home, settings, project)
    if not rev:
        return base.target(base.commit)
    commit = base.review_repository.commit(rev) or base.review_repository.commit(f"origin/{rev}")
    if not commit:
        raise DeskError(f"it has no commit {rev!r}")
    return base.target(commit)
