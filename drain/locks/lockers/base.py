"""What recipes and upgrades need of a package manager."""

import math
import re
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import ClassVar, NamedTuple

from drain.locks.versions import Move, Versions, moves_between, versions_of
from drain.results.explain import last_lines
from drain.workspace.errors import StepFailed
from drain.workspace.scratch import Scratch
from fleet import clock
from lenses.advisory.locks import locks_in
from lenses.advisory.manifests import direct_dependencies
from lenses.advisory.model import LockedPackage, LockFormat
from lenses.view import CommitView

TOO_RECENT = "its newer release is too recent"
UNDATED = "the registry does not say how old its newer release is"
_HOST = re.compile(r"\bhttps?://([^/\s\"']+)")
# A manifest's statement of the Python, Rust or Node that the project supports.
_RUNTIME = re.compile(r'^(?:requires-python|python|rust-version) *=.*|"node"\s*:\s*"[^"]*\d[^"]*"', re.MULTILINE)


class Request(NamedTuple):
    """One refresh. Only `names` are to move, which are all if `is_everything`.

    `majors` gives the major version that a package may not leave. No release may be later than `cutoff`.
    """

    names: list[str]
    is_everything: bool
    majors: Mapping[str, int]
    cutoff: datetime | None

    @property
    def timestamp(self) -> str:
        return f"{self.cutoff:%Y-%m-%dT%H:%M:%SZ}"

    @property
    def age_s(self) -> float:
        return (clock.now() - self.cutoff).total_seconds() if self.cutoff else 0

    def age_minutes(self, own_minutes: str) -> int:
        """Return the age in minutes, or the project's own setting if that is higher."""
        return max(math.ceil(self.age_s / 60), int(own_minutes) if own_minutes.isdigit() else 0)

    def why_too_young(self, published: str | None) -> str | None:
        """Return why a release of this ISO date may not be taken, or None if it may."""
        if not self.cutoff:
            return None
        if not published:
            return UNDATED
        return TOO_RECENT if datetime.fromisoformat(published) > self.cutoff else None


ANY_AGE = Request([], is_everything=False, majors={}, cutoff=None)


def has_new_host(old_lines: list[str], new_lines: list[str]) -> bool:
    return not set(_HOST.findall("\n".join(new_lines))) <= set(_HOST.findall("\n".join(old_lines)))


class Locker:
    """A package manager at work on one project's lock, in a scratch checkout. Its methods raise StepFailed."""

    FORMAT: ClassVar[LockFormat]
    PROGRAM: ClassVar[str]
    FETCHED_BY: ClassVar[tuple[str, ...]] = ()
    """The programs that can fetch the package manager where `PROGRAM` is not installed."""
    FORMAT_MARK: ClassVar[str] = r"(?!)"
    """A regular expression for the lines that say which format the lock has."""
    RECORDS_NEEDS: ClassVar[bool] = True
    """Whether the lock says which package needs which."""

    def __init__(self, scratch: Scratch, path: str, install: str) -> None:
        self.scratch = scratch
        self.view = scratch.view
        self.path = path
        self.install = install
        self.ecosystem = self.FORMAT.ecosystem
        self.install_output = ""  # The end of what `require_install` last printed.
        self.old_view = scratch.view
        self.old_text = scratch.read(path)

    def compare_with(self, old_view: CommitView) -> None:
        """Take another commit as the base, for a checkout that holds work already. Call it before anything else."""
        self.old_view = old_view
        self.old_text = old_view.text(self.path)

    @property
    def frozen_install(self) -> str:
        """The command that installs just what the lock has, or none if `setup` is all that is known."""
        return self.install

    @property
    def install_only(self) -> str:
        """A frozen install that runs no install script, and leaves the project's own code alone."""
        return self.frozen_install

    def require_install(self) -> None:
        """Run `install_only` on the checkout as it is."""
        ended = self.scratch.run(self.install_only)
        self.install_output = ended.tail
        if not ended.ok:
            raise StepFailed(f"the frozen install of {self.path} {ended.with_last_line()}", last_lines(ended.tail))

    @cached_property
    def has_other_sources(self) -> bool:
        """Whether a package comes from git or a folder. It has no release to take, and so must stay."""
        return bool(self.FORMAT.parse(self.old_text.encode("utf-8", "surrogateescape")).unpinned)

    def upgrade(self, request: Request) -> None:
        """Refresh the base's lock. What it cannot keep to, `why_unfit` or the versions themselves must show."""
        raise NotImplementedError

    def sync(self) -> None:
        """Bring the base's lock in step with its manifest, moving as little as possible."""
        raise NotImplementedError

    def why_unfit(self, moves: list[Move], request: Request) -> dict[str, str]:
        """Return the packages whose new versions may not be taken, each with the reason."""
        return {}

    def why_unsupported(self, moves: list[Move]) -> list[str]:
        """Return a clause for each new version that needs a later runtime than the project supports."""
        return [f"{name} cannot move, since {reason}" for name, reason in self.why_unfit(moves, ANY_AGE).items()]

    def withdrawn(self, moves: list[Move]) -> list[str]:
        """Return the name and version of each new release that is yanked or retracted."""
        return []

    def unrelated(self, names: set[str], moves: list[Move]) -> list[Move]:
        """Return the moves that no chain of moved packages ties to one of `names`."""
        if not self.RECORDS_NEEDS:
            return []
        moved = {move.name for move in moves}
        packages = [*self.parse(self.old_text), *self.packages()]
        links = [{package.name, other} for package in packages for other in (*package.needs, *dict(package.peers))]
        links = [link for link in links if link <= moved]
        tied = set(names)
        while reached := {other for link in links if link & tied for other in link} - tied:
            tied |= reached
        return [move for move in moves if move.name not in tied]

    def moves(self) -> list[Move]:
        """Return how the checkout's versions differ from the base's."""
        return moves_between(self.ecosystem, self.old_versions, versions_of(self.packages()))

    def ranges(self, text: str) -> object:
        """Return what a lock records of its manifest, in a form that ignores its layout."""
        return None

    def is_changed(self) -> bool:
        """Whether a version or a range differs from the base's."""
        has_moved = versions_of(self.packages()) != self.old_versions
        return has_moved or self.ranges(self.scratch.read(self.path)) != self.ranges(self.old_text)

    def paths(self) -> list[str]:
        """Return the files and folders that may change."""
        return [self.path]

    def packages(self) -> list[LockedPackage]:
        return self.parse(self.scratch.read(self.path))

    def parse(self, text: str) -> list[LockedPackage]:
        contents = self.FORMAT.parse(text.encode("utf-8", "surrogateescape"))
        if contents.problem:
            raise StepFailed(f"{self.path} cannot be read: {contents.problem}")
        return contents.packages

    @cached_property
    def old_versions(self) -> Versions:
        return versions_of(self.parse(self.old_text))

    @cached_property
    def direct(self) -> set[str]:
        """The packages that the project itself asks for."""
        locks = [lock for lock in locks_in(self.view) if lock.path == self.path]
        return direct_dependencies(self.view, locks[0]) if locks else set()

    def direct_versions(self, text: str) -> Versions:
        """Return the versions that the project itself uses, without other packages' own copies."""
        return versions_of(package for package in self.parse(text) if package.name in self.direct)

    def require_same_kind(self) -> None:
        """Raise StepFailed if the lock has changed its format or its registry. Put its line endings back."""
        text = self.scratch.read(self.path)
        if self.has_other_format():
            raise StepFailed(f"the installed package manager would change the format of {self.path}")
        if self.has_foreign_registry():
            raise StepFailed(f"this machine's package settings would put another registry into {self.path}")
        if "\r\n" in self.old_text and "\r\n" not in text:
            self.scratch.write(self.path, text.replace("\n", "\r\n"))

    def has_other_format(self) -> bool:
        old_mark = re.findall(self.FORMAT_MARK, self.old_text, re.MULTILINE)
        return old_mark != re.findall(self.FORMAT_MARK, self.scratch.read(self.path), re.MULTILINE)

    def has_other_runtime(self) -> bool:
        """Whether the manifest states another Python, Rust or Node than the base's."""
        return any(
            _RUNTIME.findall(self.old_view.text(name)) != _RUNTIME.findall(self.view.text(name))
            for name in self.FORMAT.manifests
        )

    def registry_lines(self, text: str) -> list[str]:
        """Return the parts of a lock that say where packages come from."""
        return []

    def has_foreign_registry(self) -> bool:
        """Whether the lock names a host that neither the base's lock nor the base's own settings do."""
        own_files = [*self.FORMAT.manifests, "uv.toml", ".npmrc", ".yarnrc", ".yarnrc.yml", ".cargo/config.toml"]
        known = [*self.registry_lines(self.old_text), *map(self.old_view.text, own_files), *self.public_urls()]
        return has_new_host(known, self.registry_lines(self.scratch.read(self.path)))

    def public_urls(self) -> list[str]:
        """Return the registry's addresses that a lock may gain: the public ones, if it names none yet."""
        return []
