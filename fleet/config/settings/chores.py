"""The config's section for recurring work: `chores`."""

import math
import posixpath
from typing import Annotated, Literal

from msgspec import Meta

from fleet.clock import Duration
from fleet.config.settings.section import Section, doc

_Text = Annotated[str, Meta(pattern=r"^(?=\s*\S)[^\x00]*\Z", max_length=100_000, title="some text")]


class Chore(Section):
    """Work that comes round: a recipe, a command, or a number to improve. Its name is its entries' class."""

    use: Annotated[str | None, doc("A built-in recipe, which the other keys override.")] = None
    every: Annotated[Duration | None, doc("How often it is due. Default: the recipe's period, else 7d.")] = None
    run: Annotated[_Text | None, doc("A shell command whose changes become a review.")] = None
    when: Annotated[_Text | None, doc("A file that a project must have.")] = None
    locks: Annotated[list[str], doc("The files and folders that it may change. Default: any.")] = []
    projects: Annotated[list[str], doc("The projects that it is for. Default: all.")] = []
    task: Annotated[_Text | None, doc("What a worker is to do about `measure`; otherwise the review's title.")] = None
    measure: Annotated[_Text | None, doc("A shell command that prints a number as its last line.")] = None
    goal: Annotated[Literal["lower", "higher"] | None, doc("Which way that number should move.")] = None
    stop_at: Annotated[float | None, doc("The number at which the chore rests.")] = None
    min_age: Annotated[Duration | None, doc("For `relock`: how old a release must be. Default: 7d.")] = None

    def __post_init__(self) -> None:
        if not (self.use or self.run or self.measure):
            raise ValueError("a chore needs 'use', 'run' or 'measure'")
        if self.run and self.measure:
            raise ValueError("give 'run', which the desk does itself, or 'measure', which is for a worker; not both")
        if self.measure and not (self.task and self.goal):
            raise ValueError("'measure' needs a 'task' for the worker, and a 'goal' of lower or higher")
        if not self.measure and (self.goal or self.stop_at is not None):
            raise ValueError("'goal' and 'stop_at' go with 'measure'")
        if self.stop_at is not None and not math.isfinite(self.stop_at):
            raise ValueError("'stop_at' must be a finite number")
        if self.min_age and not self.recipe:
            raise ValueError("'min_age' is for a recipe, so it goes with 'use', and with neither 'run' nor 'measure'")
        self.locks = [_path_in_project("locks", path) for path in self.locks]
        if self.when:
            self.when = _path_in_project("when", self.when)

    def is_for(self, project: str) -> bool:
        return not self.projects or project in self.projects

    @property
    def recipe(self) -> str | None:
        """The recipe that does the work, unless a command of the owner's has taken its place."""
        return None if self.run or self.measure else self.use


def _path_in_project(key: str, path: str) -> str:
    """Return a path in its normal form. Raises ValueError for a pattern, or a path that leaves the repository."""
    normal = posixpath.normpath(path)
    if not path or "\0" in path or normal.partition("/")[0] in ("", ".."):
        raise ValueError(f"'{key}': {path!r} is not a path inside the repository, written from its root")
    if "*" in path or "?" in path:
        raise ValueError(f"'{key}': {path!r} is a pattern; name a file or a folder")
    return normal
