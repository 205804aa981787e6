"""What the advisory lens knows about a lock file, whatever its format, and what a format must provide."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from lenses.view import CommitView


class LockedPackage(Struct, frozen=True, array_like=True):
    """One exact version of a package from a registry, as a lock file names it."""

    name: str
    version: str
    line: int
    needs: tuple[str, ...] = ()
    """The packages that it always requires."""
    held: str = ""
    """How the project depends on it, such as a version range. Its meaning is its own format's."""
    span: tuple[int, int] | None = None
    """The byte offsets of its version in the file, if that can simply be overwritten."""
    peers: tuple[tuple[str, str], ...] = ()
    """The packages that must be installed beside it, each with a range."""


class LockContents(Struct):
    """A parsed lock file."""

    packages: list[LockedPackage] = []
    unpinned: list[str] = []
    """The names of the packages that have no exact version from a registry."""
    generated: bool = True
    """Whether a tool wrote the file, and not a person."""
    is_compiled: bool = False
    """Whether it is a requirements file whose header has the command that compiles it."""
    problem: str | None = None
    """Why the file cannot be read, if it cannot."""
    includes: list[str] = []
    """The files that it takes requirements or constraints from, as it spells them."""


class LockFile(Struct):
    """A lock file in a commit, with the files that belong to it."""

    path: str
    format: str
    """Its key in `FORMATS`."""
    contents: LockContents
    manifests: list[str]
    """The files that it was generated from."""
    companions: list[str]
    """The other files and folders that an upgrade reads or changes."""
    has_symlink: bool = False
    """Whether a manifest or companion is a symlink, through which its manager could write outside the checkout."""
    followers: list[str] = []
    """The requirements files that repeat its versions, and so are upgraded with it."""

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


class Removal(NamedTuple):
    """A package that a change took out of a lock file. `lock` is the file as it was before."""

    before: CommitView
    after: CommitView
    lock: LockFile
    package: LockedPackage
    any_version_added: bool
    """Whether the same change locked a new version of any package."""


class LockFormat(NamedTuple):
    """One kind of lock file: how to find it and read it, and what an upgrade in it needs."""

    ecosystem: str
    path_pattern: str
    """A regular expression for the end of its path, from the start of a file's or folder's name."""
    parse: Callable[[bytes], LockContents]
    dependabot_ecosystems: tuple[str, ...]
    renovate_managers: tuple[str, ...]

    env: tuple[str, ...] = ()
    """Patterns for the desk's variables that its package manager gets in an upgrade."""
    can_upgrade: Callable[[LockFile, LockedPackage], bool] | None = None
    """Returns whether the desk can raise this package by itself. Without it, the desk can raise any."""
    is_only_reported: bool = False
    """Whether its flaws are left to the owner, since the desk has no upgrade for it."""
    manifests: tuple[str, ...] = ()
    """The names of the files that it is generated from, in its folder or below."""
    companions: tuple[str, ...] = ()
    """The names of files and folders beside it that an upgrade reads or changes, if they exist."""
    created_companions: tuple[str, ...] = ()
    """The same, for those that an upgrade creates if they are missing."""
    dependabot_reads_subfolder: bool = False
    """Whether Dependabot also updates such a file one folder below the configured one."""
    find_sources: Callable[[CommitView, str], list[str]] | None = None
    """For a format with no fixed `manifests`: returns what the generated file at a path was made from."""
    find_imported: Callable[[CommitView, LockFile], set[str]] | None = None
    """For a format whose source code says what is needed: returns the locked packages that the code imports."""
    is_removal_explained: Callable[[Removal], bool] | None = None
    """For such a format too: whether the change shows that the package is no longer needed."""
