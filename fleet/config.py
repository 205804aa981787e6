"""Reading config.yaml into Settings."""

import re
from os.path import expanduser, normpath

from msgspec import Struct

from fleet import files, secrets
from fleet.config_names import check_names
from fleet.errors import BadInput
from fleet.home import Home
from fleet.settings import FORMAT, Pack, Project, Settings, Worker, default_name
from fleet.typed_yaml import Document

MAX_BYTES = 1 << 20
_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")


class _Version(Struct):
    format: int = FORMAT


def load(home: Home) -> Settings:
    """Also puts the home's secrets in the environment, even where the config then proves broken."""
    secrets.load(home)
    return parse(read(home), home)


def read(home: Home) -> str:
    if not home.config.exists():
        raise BadInput(f"{home.config} does not exist: run `nightdesk init PATH` to write it")
    return files.decode(files.read_bytes(home.config, MAX_BYTES), str(home.config))


def parse(text: str, home: Home) -> Settings:
    document = Document(text, str(home.config))
    if (version := document.read(_Version).format) > FORMAT:
        raise document.error(["format"], f"format {version} is newer than {FORMAT}; upgrade nightdesk")
    settings = document.read(Settings)
    names: set[str] = set()
    for index, project in enumerate(settings.projects):
        _place(document, ["projects", index], project, home)
        project.name = project.name or default_name(project.path or project.url or "")
        if project.name in names:
            raise document.error(["projects", index], f"two projects are called {project.name!r}; give one a 'name'")
        names.add(project.name)
    for index, pack in enumerate(settings.packs):
        _place(document, ["packs", index], pack, home)
    if (source := settings.advisories.source) and "://" not in source:
        settings.advisories.source = _absolute(source, home)
    holders: list[Project | Worker] = [*settings.projects, *settings.workers.values()]
    for holder in holders:
        holder.reads, holder.writes = (
            [_absolute(path, home) for path in paths] for paths in (holder.reads, holder.writes)
        )
    check_names(document, settings)
    return settings


def _place(document: Document, where: list[str | int], repository: Project | Pack, home: Home) -> None:
    if repository.path and _URL.match(repository.path):
        raise document.error([*where, "path"], "this is a URL; give it as 'url'")
    repository.path = repository.path and _absolute(repository.path, home)


def _absolute(path: str, home: Home) -> str:
    return normpath(home.root / expanduser(path))  # noqa: PTH111 (Path's raises on ~nobody)
