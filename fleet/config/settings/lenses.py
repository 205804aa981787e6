"""The config's sections for lenses: `ignore`, `packs`, `advisories` and `lenses`."""

from typing import Annotated, ClassVar

from msgspec import Meta, field

from fleet.clock import Duration
from fleet.config.settings.section import Arguments, Section, check_pattern, doc


class Ignore(Section, kw_only=True):
    """Findings that are neither filed nor listed. The report gives their count and the reason."""

    path: Annotated[str | None, doc("The files, as one pattern of a .gitignore.")] = None
    cls: Annotated[str | None, doc("The class. `path`, if set, must match.")] = field(default=None, name="class")
    reason: Annotated[str, Meta(pattern=r"\S", title="a few words"), doc("Why. Required.")]

    def __post_init__(self) -> None:
        if not (self.path or self.cls):
            raise ValueError("give a 'path', a 'class' or both")
        if self.path:
            check_pattern(self.path)


class Pack(Section):
    """A git repository of tool files that projects keep copies of, at the same paths."""

    shorthand: ClassVar[str] = "path"

    path: Annotated[str | None, doc("A clone of the pack.")] = None
    url: Annotated[str | None, doc("A git URL, instead of `path`.")] = None
    base: Annotated[str | None, doc("Its branch. Default: the default branch.")] = None
    files: Annotated[
        list[str], doc("Patterns of the files that it shares. Default: all but its README and the like.")
    ] = []
    projects: Annotated[list[str], doc("The projects that use it. Default: all.")] = []

    def __post_init__(self) -> None:
        if bool(self.path) == bool(self.url):
            raise ValueError("a pack needs either 'path' or 'url'")
        for pattern in self.files:
            check_pattern(pattern)


class Advisories(Section):
    """Where the OSV databases come from."""

    source: Annotated[
        str | None, doc("A URL or folder with `<ecosystem>/all.zip`. Default: $NIGHTDESK_OSV, else OSV's own.")
    ] = None
    max_age: Annotated[Duration, doc("The lens skips if its data is older.")] = "7d"


class CommandLens(Section):
    """A program that runs in a throwaway checkout and prints SARIF or `scan`'s JSON. Its name is its class."""

    command: Annotated[Arguments, Meta(min_length=1), doc("The program and its arguments.")] = []
    fix: Annotated[list[str] | str, doc("A command that repairs its findings: its words, or a line of shell.")] = []
    max_age: Annotated[Duration | None, doc("How long its answer is kept. Default: until the commit changes.")] = None
    timeout: Annotated[Duration, doc("Time limit for a run of `command` or `fix`.")] = "10m"
    env: Annotated[list[str], doc("Variables passed on to it.")] = []
    projects: Annotated[list[str], doc("The projects that it scans. Default: all.")] = []

    def __post_init__(self) -> None:
        if not self.command:
            raise ValueError("a lens needs a 'command'")
