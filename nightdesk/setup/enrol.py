"""`init`: from folders to a config, keeping whatever the owner has already written there."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, structs

from fleet import files
from fleet.config.settings import default_name
from fleet.errors import BadInput, DeskError
from fleet.git import discovery
from fleet.git.clone import Clone
from fleet.home import Home
from nightdesk.runtime import config
from nightdesk.setup import config_edit, example
from nightdesk.setup.example import Enrolment


class Added(Struct):
    name: str
    path: str
    suggested_check: str | None


class LeftOut(Struct):
    path: str
    reason: str


class Outcome(Struct):
    config: str
    enrolled: list[Added] = []
    already: list[str] = []
    left_out: list[LeftOut] = []


def enrol(home: Home, paths: list[Path]) -> Outcome:
    found = _find(home, paths)
    exists = home.config.exists()
    text = example.with_projects_key(config.read(home), str(home.config)) if exists else example.starter()
    projects = config.parse(text, home).projects
    # What `init` once enrolled and the config no longer has, the owner took out.
    record = home.root / ".enrolled"
    once = set(record.read_text("utf-8").splitlines()) if exists and record.exists() else set()
    known = {Path(project.path).resolve(): project.name for project in projects if project.path}
    names = {project.name for project in projects}
    outcome, enrolments = Outcome(str(home.config)), []
    for path, named in found.items():
        if path.resolve() in known:
            outcome.already.append(known[path.resolve()])
        elif reason := _objection(path, named=named, removed=str(path) in once):
            outcome.left_out.append(LeftOut(files.printable(str(path)), reason))
        else:
            known[path.resolve()] = name = _free_name(path, names)
            names.add(name)
            enrolments.append(enrolment := _enrolment(path, name))
            outcome.enrolled.append(Added(name, str(path), enrolment.suggested["check"] or None))
    if enrolments or not exists:
        config_edit.save(home, _extended(home, text, enrolments))
        files.replace(record, "\n".join(sorted(once | {added.path for added in outcome.enrolled})).encode())
    return outcome


def _extended(home: Home, text: str, enrolments: list[Enrolment]) -> str:
    """The edit is made on the text, so it is read back to see that it did nothing else."""
    before, edited = config.parse(text, home), example.with_projects(text, enrolments)
    with suppress(BadInput):
        after = config.parse(edited, home)
        kept, added = after.projects[: len(before.projects)], after.projects[len(before.projects) :]
        if structs.replace(after, projects=kept) == before and len(added) == len(enrolments):
            return edited
    paths = ", ".join(enrolment.keys["path"] for enrolment in enrolments)
    raise BadInput(f"{home.config}: cannot add to 'projects' as it is written; add these by hand: {paths}")


def _find(home: Home, paths: list[Path]) -> dict[Path, bool]:
    """Each repository, and whether it was named directly."""
    found: dict[Path, bool] = {}
    for path in (Path(os.path.normpath(path.expanduser().absolute())) for path in paths):
        if not path.is_dir():
            raise BadInput(f"{path} is not a folder" if path.exists() else f"{path} does not exist")
        if discovery.is_repository(path):
            found[path] = True
        elif under := list(discovery.repositories(path, home.root)):
            found = dict.fromkeys(under, False) | found
        elif root := discovery.enclosing(path):
            found[root] = True
        else:
            raise BadInput(f"there is no git repository in or under {path}")
    # Of the ways to one repository, the one that was named wins, then the one that is no symlink.
    best = {path.resolve(): path for path in sorted(found, key=lambda path: (found[path], not path.is_symlink()))}
    return {path: found[path] for path in sorted(best.values())}


def _objection(path: Path, *, named: bool, removed: bool) -> str | None:
    if not str(path).isprintable():
        return "its path is not plain UTF-8 text"
    try:
        clone = Clone(path)
        return None if named else "you took it out of the config" if removed else _why_not_yours(clone)
    except DeskError as error:
        return str(error)


def _why_not_yours(clone: Clone) -> str | None:
    if (clone.path / ".git").is_file() and clone.common_dir.name == ".git":
        return f"a worktree of {clone.common_dir.parent}"
    own = discovery.has_own_commit(clone)
    if own is None:
        return "git has no user.email to know your commits by"
    return None if own else "you have not committed to it"


def _free_name(path: Path, taken: set[str]) -> str:
    name = default_name(str(path))
    choices = itertools.chain([name, f"{path.parent.name}-{name}"], (f"{name}-{n}" for n in itertools.count(2)))
    return next(choice for choice in choices if choice not in taken)


def _enrolment(path: Path, name: str) -> Enrolment:
    keys = {"path": f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)}
    if name != default_name(str(path)):
        keys["name"] = name
    clone = Clone(path)
    if not clone.sure_default() and (branch := clone.current()) and clone.git.commit("HEAD"):
        keys["base"] = branch  # or it would follow whatever the owner has checked out
    return Enrolment(keys, discovery.suggestions(path))
