"""What passes between the readers of build files and scripts."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

ROOT = "/."
"""Stands for the root of the checkout at the start of a path, as in `/./tests`."""


class CannotFollow(Exception):
    """What a command does cannot be read from the commit. The message says why."""


class CallContext(NamedTuple):
    """The circumstances in which a command runs."""

    folder: str = ""
    env: Mapping[str, str] = {}
    required: bool = True
    """Whether the command always runs, and its failure fails the command that was first followed."""
    via: tuple[str, ...] = ()
    """The files that led to the command, outermost first."""

    def path(self, name: str) -> str:
        """Return the path from the root of the checkout that `name` means here. The root itself is empty."""
        if name == ROOT or name.startswith(f"{ROOT}/"):
            path = posixpath.normpath("." + name.removeprefix(ROOT))
        else:
            path = posixpath.normpath(posixpath.join(self.folder, name))
        return "" if path == "." else path

    def in_folder(self, folder: str) -> Self:
        return self._replace(folder=self.path(folder))

    def through(self, file: str) -> Self:
        return self._replace(via=(*self.via, file))

    def required_only_if(self, condition: bool) -> Self:
        return self._replace(required=self.required and condition)

    def with_env(self, env: Mapping[str, str]) -> Self:
        return self._replace(env={**self.env, **env})


class ShellScript(NamedTuple):
    """Shell text, with where it runs and its arguments. With `errexit`, it starts as `sh -e` does."""

    text: str
    context: CallContext
    errexit: bool = False
    args: Sequence[str] = ()
