"""config.yaml: the one schema behind its validation, its starter file and its reference."""

import re
from os.path import expanduser, normpath
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct, field

from fleet import files
from fleet.clock import Duration
from fleet.errors import BadInput
from fleet.home import Home
from fleet.typed_yaml import Document, suggest

FORMAT = 1
MAX_BYTES = 1 << 20
FILED_CLASSES = ("dead-path", "stale-gate", "ci-only-test", "pack-drift", "advisory")
_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")

Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f/]{1,100}\Z", title="a name on one line, without a slash")]
Variable = Annotated[str, Meta(pattern=r"^[^=\s$,]+\Z", title="a variable's name, without its value")]
Count = Annotated[int, Meta(ge=0, title="a whole number, 0 or more")]


def _doc(text: str) -> Meta:
    return Meta(description=text)


class Section(Struct, kw_only=True, forbid_unknown_fields=True):
    """A part of the config, in which an unknown key is an error."""


class Project(Section):
    """A repository to look after."""

    shorthand: ClassVar[str] = "path"

    path: Annotated[str | None, _doc("Your clone. A relative path starts at the home.")] = None
    url: Annotated[str | None, _doc("A git URL, instead of `path`. The desk keeps its own copy.")] = None
    name: Annotated[Name, _doc("What entries and the note call it. Default: the folder's name.")] = ""
    base: Annotated[str | None, _doc("The branch that work starts from. Default: the default branch.")] = None
    check: Annotated[str | None, _doc("A shell command that all work must leave passing.")] = None
    setup: Annotated[str | None, _doc("A shell command that makes a fresh checkout runnable.")] = None
    timeout: Annotated[Duration, _doc("The limit for each run of `setup`, `check` or a `verify`.")] = "30m"
    env: Annotated[list[Variable], _doc("Variables passed on to `setup`, `check` and `verify`.")] = []
    allow: Annotated[list[str] | None, _doc("Narrows the top-level `allow` for this project.")] = None

    def __post_init__(self) -> None:
        if bool(self.path) == bool(self.url):
            raise ValueError("a project needs either 'path' or 'url'")


class Worker(Section):
    """Someone who takes entries."""

    mode: Annotated[
        Literal["exec", "manual"], _doc("`exec`: the night starts it. `manual`: it claims entries itself.")
    ] = "exec"
    command: Annotated[list[str], _doc("The program and its arguments. It gets the prompt on stdin.")] = []
    timeout: Annotated[Duration, _doc("The limit for one try.")] = "20m"
    env: Annotated[list[Variable], _doc("Variables passed on to the child, beyond the harmless few.")] = []

    def __post_init__(self) -> None:
        if self.mode == "exec" and not self.command:
            raise ValueError("an exec worker needs a 'command'")


class Night(Section):
    """The limits of one night, however many times it is run."""

    max_duration: Annotated[Duration, _doc("No try starts or goes on after this long.")] = "4h"
    max_tries: Annotated[Count, _doc("How many children may be started. Repairs are free.")] = 10


class Settings(Section, kw_only=True):
    """config.yaml."""

    format: Annotated[int, _doc("The version of this file's format.")] = FORMAT
    projects: Annotated[list[Project], _doc("The repositories to look after.")]
    allow: Annotated[list[str], _doc("The classes that lenses may file. The rest are only reported.")] = field(
        default_factory=lambda: list(FILED_CLASSES)
    )
    workers: Annotated[dict[Name, Worker], _doc("Who takes the entries that no repair can fix.")] = {}
    night: Annotated[Night, _doc("The limits of one night.")] = field(default_factory=Night)

    def project(self, name: str) -> Project:
        for project in self.projects:
            if project.name == name:
                return project
        raise BadInput(f"no project is called {name!r}; {suggest(name, [p.name for p in self.projects])}")

    def project_at(self, folder: Path) -> Project | None:
        """The innermost project whose clone holds `folder`."""
        clones = {Path(project.path).resolve(): project for project in self.projects if project.path}
        folder = folder.resolve()
        return next((clones[parent] for parent in (folder, *folder.parents) if parent in clones), None)

    def allowed(self, project: Project) -> frozenset[str]:
        return frozenset(self.allow if project.allow is None else project.allow)


class _Version(Struct):
    format: int = FORMAT


def load(home: Home) -> Settings:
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
    _check_classes(document, ["allow"], settings.allow, list(FILED_CLASSES))
    names: set[str] = set()
    for index, project in enumerate(settings.projects):
        if project.path and _URL.match(project.path):
            raise document.error(["projects", index, "path"], "this is a URL; give it as 'url'")
        _complete(project, home)
        if project.name in names:
            raise document.error(["projects", index], f"two projects are called {project.name!r}; give one a 'name'")
        names.add(project.name)
        _check_classes(document, ["projects", index, "allow"], project.allow or [], settings.allow)
    return settings


def default_name(place: str) -> str:
    """The last part of a path or a git URL, without `.git`."""
    last = place.rstrip("/").removesuffix(".git").rstrip("/").rpartition("/")[2]
    return files.printable(last.rpartition(":")[2]) or "project"


def _complete(project: Project, home: Home) -> None:
    if project.path:
        project.path = normpath(home.root / expanduser(project.path))  # noqa: PTH111 (Path's raises on ~nobody)
    project.name = project.name or default_name(project.path or project.url or "")


def _check_classes(document: Document, path: list[str | int], given: list[str], known: list[str]) -> None:
    for index, name in enumerate(given):
        if name not in known:
            raise document.error(
                [*path, index], f"{name!r} is not a class that can be filed here; {suggest(name, known)}"
            )
