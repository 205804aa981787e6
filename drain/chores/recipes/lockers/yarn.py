"""Refreshing yarn.lock, of Yarn 1 or a later one. A package is taken out of the lock, and Yarn resolves it anew."""

import math
import re
from functools import cached_property

from drain.chores.recipes.interface import ChoreFailed
from drain.chores.recipes.lockers.base import Request
from drain.chores.recipes.lockers.node import SECTIONS, NodeLocker
from drain.chores.recipes.versions import Move, Versions
from fleet.ecosystems.folder import table
from lenses.advisory.formats import npm
from lenses.advisory.model import LockedPackage

_BETWEEN_ENTRIES = re.compile(r"(?<=\n)\r?\n(?=\S)")
_PATTERN = re.compile(r"(@?[^@]+)@(?:npm:)?(.*)")
_VERSION = re.compile(r'^  version:? "?([^"\s]+)', re.MULTILINE)
_DEPENDENCIES = re.compile(r"^  (?:optionalD|d)ependencies:\r?\n((?:    .*\n?)*)", re.MULTILINE)
_NEEDED_NAME = re.compile(r'^    "?([^"\s:]+)', re.MULTILINE)
_NOT_A_RANGE = re.compile(r"[:/#@]")


def _patterns(entry: str) -> list[tuple[str, str]]:
    """Return the name and the range of each request that an entry of the lock answers."""
    heading = entry.partition("\n")[0].rstrip(":\r")
    matches = [_PATTERN.fullmatch(pattern.strip('"')) for pattern in heading.split(", ")]
    return [(match[1], match[2]) for match in matches if match]


def _package(entry: str) -> LockedPackage | None:
    """Return an entry's package, or None if it is an alias or does not come from a registry."""
    patterns = _patterns(entry)
    version = _VERSION.search(entry)
    if not patterns or not version or any(_NOT_A_RANGE.search(declared) for _, declared in patterns):
        return None
    needs = _NEEDED_NAME.findall("".join(_DEPENDENCIES.findall(entry)))
    return LockedPackage(patterns[0][0], version[1], line=0, needs=tuple(needs))


class YarnLocker(NodeLocker):
    FORMAT = npm.FORMAT  # For its ecosystem, its manifest and its bots.
    FORMAT_MARK = r"^(?:# yarn lockfile v1|__metadata:\s+version: \d+|  cacheKey: \w+)"

    @cached_property
    def _is_berry(self) -> bool:
        return "\n__metadata:" in self.old_text

    @cached_property
    def _knows_age(self) -> bool:
        return self._is_berry and self.scratch.succeeds("yarn config get npmMinimalAgeGate")

    def parse(self, text: str) -> list[LockedPackage]:
        return [package for package in map(_package, _BETWEEN_ENTRIES.split(text)) if package]

    def upgrade(self, request: Request) -> None:
        """Yarn cannot be told an upper bound, so a package that would leave its major version stays as it is."""
        moving = set(request.names).difference(request.majors)
        kept = []
        for entry in _BETWEEN_ENTRIES.split(self.old_text):
            package = _package(entry)
            if not package or package.name not in moving:
                kept.append(entry)
        self.scratch.write(self.path, "\n".join(kept))
        minutes = math.ceil(request.age_s / 60)
        self._install({"YARN_NPM_MINIMAL_AGE_GATE": str(minutes)} if self._knows_age else {})

    def sync(self) -> None:
        self._install({})

    def _install(self, env: dict[str, str]) -> None:
        if self.view.has(".yarn/cache") or "yarn-offline-mirror" in self.view.text(".yarnrc"):
            raise ChoreFailed("the project keeps Yarn's packages in git, which no recipe renews")
        if self._is_berry == self.scratch.output("yarn --version").startswith("1."):
            raise ChoreFailed("the installed Yarn is not of the generation that wrote yarn.lock")
        if self._is_berry:
            self.scratch.require("yarn install --mode=update-lockfile", env | {"YARN_ENABLE_IMMUTABLE_INSTALLS": "0"})
        else:
            self.scratch.require(
                "rm -f node_modules/.yarn-integrity && yarn install --ignore-scripts --non-interactive"
            )
        self.keep_registry()

    def why_unfit(self, moves: list[Move], request: Request) -> dict[str, str]:
        return {} if self._knows_age else self.too_young(moves, request)

    def direct_versions(self, text: str) -> Versions:
        sections = [table(manifest, key) for manifest in self.manifests.values() for key in SECTIONS]
        declared = {(name, str(wanted)) for section in sections for name, wanted in section.items()}
        versions: Versions = {}
        for entry in _BETWEEN_ENTRIES.split(text):
            package = _package(entry)
            if package and declared.intersection(_patterns(entry)):
                versions.setdefault(package.name, set()).add(package.version)
        return versions

    def ranges(self, text: str) -> object:
        return {pattern for entry in _BETWEEN_ENTRIES.split(text) for pattern in _patterns(entry)}
