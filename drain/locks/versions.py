"""The versions in a lock, and how they differ between two locks."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lenses.advisory.model import LockedPackage
from lenses.advisory.versions import ParsedVersion, parse_version

Versions = dict[str, set[str]]


def versions_of(packages: Iterable[LockedPackage]) -> Versions:
    """Return each package's versions. A lock may hold several, for other platforms or other dependants."""
    versions = defaultdict(set)
    for package in packages:
        versions[package.name].add(package.version)
    return dict(versions)


def parsed(ecosystem: str, versions: Iterable[str]) -> list[ParsedVersion]:
    """Return those that are versions, from the lowest up."""
    results = [parse_version(ecosystem, version) for version in versions]
    return sorted(version for version in results if version is not None)


class Move(NamedTuple):
    """A package whose versions differ. `old` is empty if it was added, and `new` if it was removed."""

    ecosystem: str
    name: str
    old: set[str]
    new: set[str]

    def __str__(self) -> str:
        gone = ", ".join(sorted(self.old - self.new))
        come = ", ".join(sorted(self.new - self.old))
        if gone and come:
            return f"{self.name} {gone} -> {come}"
        return f"{self.name} {come} (added)" if come else f"{self.name} {gone} (removed)"

    @property
    def is_downgrade(self) -> bool:
        """Whether a lower version has taken a higher one's place. A copy that is merely dropped is no downgrade."""
        come = parsed(self.ecosystem, self.new - self.old)
        present = parsed(self.ecosystem, self.new)
        if not come:
            return False
        for gone in parsed(self.ecosystem, self.old - self.new):
            same_major = [version for version in present if version.major == gone.major]
            highest = (same_major or present)[-1]
            if highest < gone and highest in come:
                return True
        return False

    @property
    def has_new_prerelease(self) -> bool:
        """Whether a pre-release has taken the place of final releases."""

        def any_prerelease(versions: set[str]) -> bool:
            found = parsed(self.ecosystem, versions)
            return any(
                getattr(version, "is_prerelease", None) or getattr(version, "prerelease", None) for version in found
            )

        return bool(self.old) and any_prerelease(self.new) and not any_prerelease(self.old)


def moves_between(ecosystem: str, before: Versions, after: Versions) -> list[Move]:
    names = sorted(before.keys() | after.keys())
    moves = [Move(ecosystem, name, before.get(name, set()), after.get(name, set())) for name in names]
    return [move for move in moves if move.old != move.new]


def new_releases(moves: list[Move]) -> list[tuple[str, str]]:
    """Return the name and version of each release that these moves bring in."""
    return [(move.name, version) for move in moves for version in sorted(move.new - move.old)]
