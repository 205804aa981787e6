"""The names in config.yaml that must mean something: classes, projects and workers."""

from collections.abc import Callable, Sequence
from functools import cache

from fleet.errors import suggest
from fleet.names import is_worker_name
from fleet.settings import FILED_CLASSES, LENS_GROUP, REPORTED_CLASSES, Settings
from fleet.typed_yaml import Document, field_name

_Path = list[str | int]


def check_names(document: Document, settings: Settings) -> None:
    def among(path: _Path, name: str, known: Sequence[str], what: str, more: Callable[[], list[str]] = list) -> None:
        if name not in known and name not in more():
            raise document.error(path, f"{name!r} is not {what}; {suggest(name, [*known, *more()])}")

    def each(
        path: _Path, names: list[str], known: Sequence[str], what: str, more: Callable[[], list[str]] = list
    ) -> None:
        for index, name in enumerate(names):
            among([*path, index], name, known, what, more)

    fileable, projects = [*FILED_CLASSES, *settings.lenses], [project.name for project in settings.projects]
    each(["allow"], settings.allow, fileable, "a class that can be filed", _installed)
    ignores: list[tuple[_Path, str | None]] = [(["ignore", n], rule.cls) for n, rule in enumerate(settings.ignore)]
    for index, project in enumerate(settings.projects):
        each(["projects", index, "allow"], project.allow or [], settings.allow, "a class that can be filed here")
        ignores += [(["projects", index, "ignore", n], rule.cls) for n, rule in enumerate(project.ignore)]
    for path, cls in ignores:
        if cls:
            among([*path, "class"], cls, [*fileable, *REPORTED_CLASSES], "a class", _installed)
    for index, pack in enumerate(settings.packs):
        each(["packs", index, "projects"], pack.projects, projects, "a project")
    for name, lens in settings.lenses.items():
        each(["lenses", name, "projects"], lens.projects, projects, "a project")
    for name, worker in settings.workers.items():
        each(["workers", name, "projects"], worker.projects, projects, "a project")
    _check_reserved(document, settings)
    _check_spelling(document, settings)


def _check_reserved(document: Document, settings: Settings) -> None:
    for name in settings.lenses.keys() & {*FILED_CLASSES, *REPORTED_CLASSES, "task"}:
        raise document.error(["lenses", name], f"{name!r} is one of nightdesk's own classes; choose another name")
    for name in settings.workers:
        if not is_worker_name(name):
            why = f"a worker cannot be called {name!r}; choose another name, of letters, digits and .@-_"
            raise document.error(["workers", name], why)


def _check_spelling(document: Document, settings: Settings) -> None:
    """An entry may have any class, but `Dead_Path` can only be meant for the known one, which it would never match."""
    known = {field_name(name): name for name in (*FILED_CLASSES, *REPORTED_CLASSES, *settings.lenses, "task")}
    lists: list[tuple[_Path, list[str]]] = [(["workers", n, "classes"], w.classes) for n, w in settings.workers.items()]
    lists += [(["projects", n, "auto_merge"], project.auto_merge) for n, project in enumerate(settings.projects)]
    for path, names in lists:
        for index, name in enumerate(names):
            if (meant := known.get(field_name(name), name)) != name:
                raise document.error([*path, index], f"{name!r} is not a class; did you mean {meant!r}?")


@cache
def _installed() -> list[str]:
    """The classes of lenses from other packages. Finding them is slow, so it waits for a name that needs them."""
    from importlib.metadata import entry_points

    return sorted(entry_points(group=LENS_GROUP).names)
