"""Which recipes `init` offers, and writing them under `chores`.

A chore that `init` writes names its projects, so that one which is enrolled later gets none that nobody agreed to.
"""

import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from drain.chores.recipes import RECIPES
from drain.workspace.base import Base
from fleet.config.settings import Project, Settings
from fleet.ecosystems import toolchains
from fleet.errors import DeskError
from fleet.git import base_branch
from fleet.git.clone import Clone
from fleet.home import Home
from lenses.target import Target
from lenses.view import CommitView
from nightdesk.runtime import config, records
from nightdesk.setup import config_edit


class RecipeOffer(Struct):
    """A recipe, the projects that it is offered for, and why each other one that it fits is left out.

    `covered` has the bot that does its work there, and `missing` the program without which it cannot run.
    `init --json` prints it, so the fields are public.
    """

    name: str
    projects: list[str] = []
    covered: dict[str, str] = {}
    missing: dict[str, str] = {}
    written: bool = False


class _Written(records.JsonRecord, kw_only=True):
    """The projects that `init` has given each recipe. One that the config no longer has was taken out by the owner."""

    recipes: dict[str, list[str]] = {}


def find_recipes(home: Home, names: list[str], *, may_fetch: bool) -> list[RecipeOffer]:
    """Return the recipes that fit any of the named projects, except where the owner has settled the matter."""
    settings = config.load(home)
    written = _read_written(home).recipes
    offers = [RecipeOffer(name) for name in RECIPES if _is_open(settings, name, was_written=name in written)]
    for project in map(settings.project, names):
        if not (offers and (project.path or may_fetch)):
            continue
        with suppress(DeskError):  # `doctor` reports a repository that cannot be read.
            view = CommitView(_target(home, settings, project))
            for offer in offers:
                chore = settings.chores.get(offer.name)
                is_settled = project.name in [*written.get(offer.name, []), *(chore.projects if chore else [])]
                if is_settled or not RECIPES[offer.name].fits(view):
                    continue
                bot = RECIPES[offer.name].covering_bot(view)
                program = RECIPES[offer.name].missing_program(view, partial(_is_installed, project))
                if bot:
                    offer.covered[project.name] = bot
                elif program:
                    offer.missing[project.name] = program
                else:
                    offer.projects.append(project.name)
    return [offer for offer in offers if offer.projects or offer.covered or offer.missing]


def write_recipe(home: Home, offer: RecipeOffer) -> None:
    """Give the recipe to the offer's projects."""
    if offer.name in config.load(home).chores:
        config_edit.add_chore_projects(home, offer.name, offer.projects)
    else:
        config_edit.set_key(home, ["chores", offer.name], {"use": offer.name, "projects": offer.projects})
    offer.written = True
    written = _read_written(home)
    written.recipes.setdefault(offer.name, []).extend(offer.projects)
    records.write(_written_path(home), written)


def _is_open(settings: Settings, name: str, *, was_written: bool) -> bool:
    """Whether `init` may give a recipe to more projects: the config lacks it, or has it as a list that `init` began."""
    using = {key: chore for key, chore in settings.chores.items() if name in (key, chore.use)}
    return not using or (was_written and list(using) == [name] and bool(using[name].projects))


def _is_installed(project: Project, program: str) -> bool:
    """Whether a checkout of the project finds a program, on the PATH or through a version manager."""
    folders = os.get_exec_path()
    if project.path:
        clone = Path(project.path)
        chosen = toolchains.choose(clone, toolchains.pins_of(clone))
        folders += map(str, [*chosen.first, *chosen.last])
    return shutil.which(program, path=os.pathsep.join(folders)) is not None


def _target(home: Home, settings: Settings, project: Project) -> Target:
    if not project.path:
        return Base.sync(home, settings, project).target()
    clone = Clone(Path(project.path))
    return Target(project, clone.git, base_branch.in_clone(clone, project.base).commit, settings)


def _read_written(home: Home) -> _Written:
    return records.read(_written_path(home), _Written) or _Written()


def _written_path(home: Home) -> Path:
    return home.root / ".recipes.json"
