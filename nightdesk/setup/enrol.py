"""Adding repositories to the config, which is made if need be. Whatever the owner has written there stays."""

import itertools
import os
from pathlib import Path

from msgspec import Struct

from fleet import files
from fleet.config.settings import default_name
from fleet.ecosystems.guesses import first_guess
from fleet.errors import BadInput, DeskError
from fleet.git import discovery
from fleet.git.clone import Clone
from fleet.home import Home
from nightdesk.runtime import config
from nightdesk.setup import config_edit, example
from nightdesk.setup.example import Enrolment


class EnrolledProject(Struct):
    name: str
    path: str
    suggested_check: str | None
    suggested_setup: str | None


class LeftOutRepository(Struct):
    path: str
    reason: str


class EnrolResult(Struct):
    """Part of what `init --json` prints, so the fields are public. `already` names the projects that the config had."""

    config: str
    enrolled: list[EnrolledProject] = []
    already: list[str] = []
    left_out: list[LeftOutRepository] = []


def enrol(home: Home, paths: list[Path]) -> EnrolResult:
    """Add the repositories at or under `paths` to the config, and return what became of each."""
    repositories = _find_repositories(home, paths)
    has_config = home.config.exists()
    text = config_edit.read_with_projects_key(home) if has_config else example.short_config()
    projects = config.parse(text, home).projects
    # A path that `init` once enrolled and the config no longer has was taken out by the owner.
    history = home.root / ".enrolled"
    ever_enrolled = set(history.read_text("utf-8").splitlines()) if has_config and history.exists() else set()
    name_by_path = {Path(project.path).resolve(): project.name for project in projects if project.path}
    taken_names = {project.name for project in projects}

    result = EnrolResult(str(home.config))
    enrolments = []
    for path, is_named in repositories.items():
        if path.resolve() in name_by_path:
            result.already.append(name_by_path[path.resolve()])
            continue
        reason = _why_not_enrol(path, is_named=is_named, was_removed=str(path) in ever_enrolled)
        if reason:
            result.left_out.append(LeftOutRepository(files.printable(str(path)), reason))
            continue
        name = _unused_name(path, taken_names)
        taken_names.add(name)
        enrolment = _make_enrolment(path, name)
        enrolments.append(enrolment)
        suggested = enrolment.suggested
        result.enrolled.append(EnrolledProject(name, str(path), suggested["check"] or None, suggested.get("setup")))

    if enrolments or not has_config:
        config_edit.save(home, config_edit.with_new_projects(home, text, enrolments))
        ever_enrolled.update(project.path for project in result.enrolled)
        files.replace(history, "\n".join(sorted(ever_enrolled)).encode())
    return result


def _find_repositories(home: Home, paths: list[Path]) -> dict[Path, bool]:
    """Return each repository once, with whether it was named directly and not just found in a folder."""
    is_named: dict[Path, bool] = {}
    for given in paths:
        path = Path(os.path.normpath(given.expanduser().absolute()))
        if not path.is_dir():
            raise BadInput(f"{path} is not a folder" if path.exists() else f"{path} does not exist")
        if discovery.is_repository(path):
            is_named[path] = True
            continue
        below = list(discovery.repositories(path, home.root))
        if below:
            is_named = dict.fromkeys(below, False) | is_named
            continue
        enclosing = discovery.find_working_tree(path)
        if not enclosing:
            raise BadInput(f"there is no git repository in or under {path}")
        is_named[enclosing] = True
    # Of several paths to one repository, the one that was named wins, then the one that is no symlink.
    worst_first = sorted(is_named, key=lambda path: (is_named[path], not path.is_symlink()))
    best = {path.resolve(): path for path in worst_first}
    return {path: is_named[path] for path in sorted(best.values())}


def _why_not_enrol(path: Path, *, is_named: bool, was_removed: bool) -> str | None:
    """Return why a repository is left out, or None. One that was named directly need only be readable."""
    if not str(path).isprintable():
        return "its path is not plain UTF-8 text"
    try:
        clone = Clone(path)
        if is_named:
            return None
        if was_removed:
            return "you took it out of the config"
        return _why_not_owners(clone)
    except DeskError as error:
        return str(error)


def _why_not_owners(clone: Clone) -> str | None:
    """Return why a clone that was found in a folder does not count as a project of the owner's, or None."""
    if (clone.path / ".git").is_file() and clone.common_dir.name == ".git":
        return f"a worktree of {clone.common_dir.parent}"
    has_own_commit = discovery.has_own_commit(clone)
    if has_own_commit is None:
        return "git has no user.email to know your commits by"
    return None if has_own_commit else "you have not committed to it"


def _unused_name(path: Path, taken: set[str]) -> str:
    """Return the folder's name; if that is taken, with its parent's name before it, or else a number after it."""
    name = default_name(str(path))
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    choices = itertools.chain([name, f"{path.parent.name}-{name}"], numbered)
    return next(choice for choice in choices if choice not in taken)


def _make_enrolment(path: Path, name: str) -> Enrolment:
    """Return the keys to write for a repository: its path and name, and those whose default would be wrong."""
    keys = {"path": f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)}
    keys["name"] = name  # Otherwise a renamed folder would be a new project, with nothing muted.
    clone = Clone(path)
    if not clone.sure_default():
        branch = clone.current()
        if branch and clone.git.commit("HEAD"):
            keys["base"] = branch  # Otherwise the base would follow whatever the owner has checked out.
    return Enrolment(keys, first_guess(path) or {"check": ""})
