"""Checking the names in config.yaml: classes, projects, workers, agents and kinds of forge."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from fleet.config.settings import Settings
from fleet.errors import suggest
from fleet.worker_names import is_worker_name
from fleet.yaml.typed import KeyPath, YamlDocument, field_name


class Plugins(Protocol):
    """The names in the registries of plugins. Each is asked for only when the config has a key that needs it."""

    def classes(self) -> Sequence[str]:
        """Every class that nightdesk itself gives to a finding or an entry."""

    def found_classes(self) -> Sequence[str]:
        """The classes that the built-in lenses find."""

    def filed_classes(self) -> Sequence[str]:
        """The classes that the built-in lenses can file."""

    def installed_classes(self) -> Sequence[str]:
        """The classes of lenses from other packages. Finding these is slow."""

    def recipes(self) -> Sequence[str]: ...

    def agents(self) -> Sequence[str]: ...

    def forge_kinds(self) -> Sequence[str]: ...


def check_names(document: YamlDocument, settings: Settings, plugins: Plugins) -> None:
    """Raise BadInput for the first name that means nothing. Agents and forge kinds get their registry's spelling."""
    _check_allowed_classes(document, settings, plugins)
    _check_ignored_classes(document, settings, plugins)
    _check_project_names(document, settings)
    _check_reserved_names(document, settings, plugins)
    _check_class_spelling(document, settings, plugins)
    for name, worker in settings.workers.items():
        if worker.agent is not None:
            worker.agent = document.choose(["workers", name, "agent"], worker.agent, plugins.agents())
    for name, chore in settings.chores.items():
        if chore.use is not None:
            chore.use = document.choose(["chores", name, "use"], chore.use, plugins.recipes())
    for host, forge in settings.forges.items():
        if forge.kind is not None:
            forge.kind = document.choose(["forges", host, "kind"], forge.kind, [*plugins.forge_kinds(), "none"])


def _check_allowed_classes(document: YamlDocument, settings: Settings, plugins: Plugins) -> None:
    """Refuse an `allow` that names a class that no lens files. A project's may only narrow the top-level one."""
    for path, cls in _with_paths(["allow"], settings.allow):
        if cls in settings.chores and cls not in plugins.classes() and cls not in settings.lenses:
            raise document.error(path, f"{cls!r} is a chore, which needs no place in 'allow'")
        known = [*plugins.filed_classes(), *settings.lenses]
        if cls not in known:
            known += plugins.installed_classes()
            _require_among(document, path, cls, known, what="a class that can be filed")
    for index, project in enumerate(settings.projects):
        for path, cls in _with_paths(["projects", index, "allow"], project.allow):
            allowed = plugins.filed_classes() if settings.allow is None else settings.allow
            _require_among(document, path, cls, allowed, what="a class that can be filed here")


def _check_ignored_classes(document: YamlDocument, settings: Settings, plugins: Plugins) -> None:
    for path, cls in _ignored_classes(settings):
        known = [*plugins.found_classes(), *settings.lenses]
        if cls not in known:
            known += plugins.installed_classes()
            _require_among(document, path, cls, known, what="a class")


def _ignored_classes(settings: Settings) -> Iterator[tuple[KeyPath, str]]:
    """Yield each class that an `ignore` names, with its path in the config."""
    for number, rule in enumerate(settings.ignore):
        if rule.cls:
            yield ["ignore", number, "class"], rule.cls
    for index, project in enumerate(settings.projects):
        for number, rule in enumerate(project.ignore):
            if rule.cls:
                yield ["projects", index, "ignore", number, "class"], rule.cls


def _check_project_names(document: YamlDocument, settings: Settings) -> None:
    """Refuse a pack, a lens, a chore or a worker that names a project that is not enrolled."""
    named: list[tuple[KeyPath, str]] = []
    for index, pack in enumerate(settings.packs):
        named += _with_paths(["packs", index, "projects"], pack.projects)
    for name, lens in settings.lenses.items():
        named += _with_paths(["lenses", name, "projects"], lens.projects)
    for name, worker in settings.workers.items():
        named += _with_paths(["workers", name, "projects"], worker.projects)
    for name, chore in settings.chores.items():
        named += _with_paths(["chores", name, "projects"], chore.projects)
    projects = [project.name for project in settings.projects]
    for path, name in named:
        _require_among(document, path, name, projects, what="a project")


def _check_reserved_names(document: YamlDocument, settings: Settings, plugins: Plugins) -> None:
    """Refuse a lens, a chore or a worker whose name is reserved."""
    for name in settings.lenses:
        if name in plugins.classes():
            raise document.error(["lenses", name], f"{name!r} is one of nightdesk's own classes; choose another name")
    for name in settings.chores:
        if name in plugins.classes():
            raise document.error(["chores", name], f"{name!r} is one of nightdesk's own classes; choose another name")
        if name in settings.lenses:
            raise document.error(["chores", name], f"{name!r} is the class of a lens; choose another name")
    for name in settings.workers:
        if not is_worker_name(name):
            why = f"a worker cannot be called {name!r}; choose another name, of letters, digits and .@-_"
            raise document.error(["workers", name], why)


def _check_class_spelling(document: YamlDocument, settings: Settings, plugins: Plugins) -> None:
    """Refuse a misspelt class. An entry may have any class, but `Dead_Path` would never match the one it means."""
    named: list[tuple[KeyPath, str]] = []
    for name, worker in settings.workers.items():
        named += _with_paths(["workers", name, "classes"], worker.classes)
    for index, project in enumerate(settings.projects):
        named += _with_paths(["projects", index, "auto_merge"], project.auto_merge)
    for path, cls in named:
        spellings = {field_name(known): known for known in (*plugins.classes(), *settings.lenses, *settings.chores)}
        meant = spellings.get(field_name(cls), cls)
        if meant != cls:
            raise document.error(path, f"{cls!r} is not a class; did you mean {meant!r}?")


def _with_paths(path: KeyPath, names: list[str] | None) -> list[tuple[KeyPath, str]]:
    """Pair each name of a list with its path in the config."""
    return [([*path, index], name) for index, name in enumerate(names or [])]


def _require_among(document: YamlDocument, path: KeyPath, name: str, known: Sequence[str], *, what: str) -> None:
    if name not in known:
        raise document.error(path, f"{name!r} is not {what}; {suggest(name, known)}")
