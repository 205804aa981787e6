"""The keys of config.yaml: the one schema behind its validation, its starter file and its reference."""

import re
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct, field

from fleet.clock import Duration
from fleet.errors import BadInput, suggest
from fleet.files import printable

FORMAT = 1
FILED_CLASSES = ("dead-path", "stale-gate", "ci-only-test", "pack-drift", "advisory")
REPORTED_CLASSES = ("doubtful-path", "over-budget", "missing-contract", "risk")
LENS_GROUP = "nightdesk.lenses"

Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f/]{1,100}\Z", title="a name on one line, without a slash")]
Variable = Annotated[str, Meta(pattern=r"^[^=\s$,]+\Z", title="a variable's name, without its value")]
Class = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9-]{0,39}\Z", title="a name of small letters, digits and dashes")]
Size = Annotated[
    str,
    Meta(
        pattern=r"^(\d{1,9}(\.\d+)? ?([Ll]ines?|[Ww]ords?|[Bb]ytes?|([kKmM]i?)?[bB])|off)\Z",
        title="a size such as 200 lines, 1500 words or 32kB; or off",
    ),
]
Count = Annotated[int, Meta(ge=0, title="a whole number, 0 or more")]


def _doc(text: str) -> Meta:
    return Meta(description=text)


class Section(Struct, kw_only=True, forbid_unknown_fields=True):
    """A part of the config, in which an unknown key is an error."""


class Ignore(Section, kw_only=True):
    """Findings that are neither filed nor listed. The report gives their count and the reason."""

    path: Annotated[str | None, _doc("The files, as one pattern of a .gitignore.")] = None
    cls: Annotated[str | None, _doc("The class. With `path`, both must fit.")] = field(default=None, name="class")
    reason: Annotated[str, Meta(pattern=r"\S", title="a few words"), _doc("Why. Required.")]

    def __post_init__(self) -> None:
        if not (self.path or self.cls):
            raise ValueError("give a 'path', a 'class' or both")
        if self.path:
            _check_pattern(self.path)


class Pack(Section):
    """A git repository of tool files that projects keep copies of, at the same paths."""

    shorthand: ClassVar[str] = "path"

    path: Annotated[str | None, _doc("A clone of the pack.")] = None
    url: Annotated[str | None, _doc("A git URL, instead of `path`.")] = None
    base: Annotated[str | None, _doc("Its branch. Default: the default branch.")] = None
    files: Annotated[
        list[str], _doc("Patterns of the files that it shares. Default: all but its README and the like.")
    ] = []
    projects: Annotated[list[str], _doc("The projects that use it. Default: all.")] = []

    def __post_init__(self) -> None:
        if bool(self.path) == bool(self.url):
            raise ValueError("a pack needs either 'path' or 'url'")
        for pattern in self.files:
            _check_pattern(pattern)


class Advisories(Section):
    """Where the OSV databases come from."""

    source: Annotated[
        str | None, _doc("A URL or folder with `<ecosystem>/all.zip`. Default: $NIGHTDESK_OSV, else OSV's own.")
    ] = None
    max_age: Annotated[Duration, _doc("An older database makes the lens skip.")] = "7d"


class CommandLens(Section):
    """A program that runs in a throwaway checkout and prints SARIF or `scan`'s JSON. Its name is its class."""

    command: Annotated[list[str], Meta(min_length=1), _doc("The program and its arguments.")] = []
    timeout: Annotated[Duration, _doc("The limit for one run.")] = "10m"
    env: Annotated[list[str], _doc("Variables passed on to it.")] = []
    projects: Annotated[list[str], _doc("The projects that it looks at. Default: all.")] = []

    def __post_init__(self) -> None:
        if not self.command:
            raise ValueError("a lens needs a 'command'")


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
    ignore: Annotated[list[Ignore], _doc("Like the top-level `ignore`, for this project alone.")] = []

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
    max_filed: Annotated[Count, _doc("A lens with more findings to file in one project files none, and says so.")] = 50
    ignore: Annotated[list[Ignore], _doc("Findings to pass over, each with its reason.")] = []
    budgets: Annotated[
        dict[str, Size], _doc("The size that files may have, by pattern, such as `docs/**: 800 lines`.")
    ] = {}
    packs: Annotated[list[Pack], _doc("Repositories of shared tool files.")] = []
    advisories: Annotated[Advisories, _doc("Where known flaws are looked up.")] = field(default_factory=Advisories)
    lenses: Annotated[dict[Class, CommandLens], _doc("Your own lenses. They report until `allow` names them.")] = {}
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


def _check_pattern(pattern: str) -> None:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        raise ValueError(f"{pattern!r} is not a pattern that a .gitignore could hold") from None


def default_name(place: str) -> str:
    """The last part of a path or a git URL, without `.git`."""
    last = place.rstrip("/").removesuffix(".git").rstrip("/").rpartition("/")[2]
    return printable(last.rpartition(":")[2]) or "project"
