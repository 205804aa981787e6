"""What passes between the readers of CI files, build files and scripts."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple


class Lost(Exception):
    """A command whose effect cannot be read from the commit."""


class Place(NamedTuple):
    """How a command is reached. `firm`: it always runs, and its failure fails the whole. `via`: through which files."""

    folder: str = ""
    env: Mapping[str, str] = {}
    firm: bool = True
    via: tuple[str, ...] = ()

    def path(self, name: str) -> str:
        """`name` from the root. `/.` stands for the root of the checkout."""
        path = posixpath.normpath(f".{name[2:]}" if f"{name}/".startswith("/./") else posixpath.join(self.folder, name))
        return "" if path == "." else path

    def into(self, folder: str) -> "Place":
        return self._replace(folder=self.path(folder))

    def through(self, file: str) -> "Place":
        return self._replace(via=(*self.via, file))

    def only_if(self, firm: bool) -> "Place":
        return self._replace(firm=self.firm and firm)

    def with_env(self, env: Mapping[str, str]) -> "Place":
        return self._replace(env={**self.env, **env})


class Script(NamedTuple):
    """Shell text. With `errexit`, it starts as `sh -e` does."""

    text: str
    place: Place
    errexit: bool = False
    args: Sequence[str] = ()


class Step(NamedTuple):
    """A script of a CI job. `obstacle` says why it may not run on the owner's machine."""

    file: str
    line: int
    job: str
    script: Script
    obstacle: str | None
    in_place: bool = True
    """Whether the script's text starts at `line`."""


class Arguments(NamedTuple):
    flags: list[tuple[str, str]]
    words: list[str]
    rest: list[str]

    def values(self, names: str) -> list[str]:
        return [value for flag, value in self.flags if flag in names.split()]

    def last(self, names: str, default: str = "") -> str:
        return [default, *self.values(names)][-1]


def arguments(words: Sequence[str], valued: Collection[str], *, stop: bool = False) -> Arguments:
    """`valued` flags take a value. `rest` is what follows `--`, or with `stop` all from the first plain word."""
    found, left = Arguments([], [], []), iter(words)
    for word in left:
        flag, equals, value = word.partition("=")
        if word == "--":
            found.rest.extend(left)
        elif not word.startswith("-"):
            (found.rest if stop else found.words).extend([word, *left] if stop else [word])
        elif flag in valued:
            found.flags.append((flag, value if equals else next(left, "")))
        elif word[:2] in valued and not equals:
            found.flags.append((word[:2], word[2:]))
        else:
            found.flags.append((flag, value))
    return found
