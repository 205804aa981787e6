"""What a lock file holds, whatever its format."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from lenses.model import Repair


class Package(Struct, frozen=True, array_like=True):
    """One exact version from a registry. `needs` names the packages that it always requires.

    `held` says how the project holds it, in words that only its own format reads. `span` is where its version
    stands in the file, if that can simply be overwritten.
    """

    name: str
    version: str
    line: int
    needs: tuple[str, ...] = ()
    held: str = ""
    span: tuple[int, int] | None = None


class Contents(Struct):
    """`others` names what is there with no exact version from a registry. `problem` says why it cannot be read."""

    packages: list[Package] = []
    others: list[str] = []
    generated: bool = True
    problem: str | None = None


class Lock(Struct):
    """`companions` are the files that change along with it, and `bot` is whoever updates it already.

    `linked`: one of those files is a symlink, through which its manager could write outside the checkout.
    """

    path: str
    format: str
    contents: Contents
    manifests: list[str]
    companions: list[str]
    bot: str | None
    linked: bool = False

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


class Upgrade(NamedTuple):
    """`named` is whether an advisory gives `fix` itself, so that it is known to exist."""

    lock: Lock
    package: Package
    fix: str
    named: bool


class Format(NamedTuple):
    """`dependabot` and `renovate` are the names under which those bots know it."""

    ecosystem: str
    parse: Callable[[bytes], Contents]
    repair: Callable[[Upgrade], Repair | None]
    manifests: tuple[str, ...]
    companions: tuple[str, ...]
    dependabot: tuple[str, ...]
    renovate: tuple[str, ...]
