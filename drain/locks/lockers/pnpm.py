"""Refreshing pnpm-lock.yaml. pnpm itself switches to the version that package.json names."""

import re
import shlex
from functools import cached_property

from drain.locks.lockers.base import Request
from drain.locks.lockers.engines import oldest_node
from drain.locks.lockers.node import NeededNodes, NodeLocker
from drain.locks.versions import Move, Versions, parsed
from lenses.advisory.formats import pnpm

_FIRST_WITH_RELEASE_AGE = "10.16.0"
_LAST_WRITER = {"5.4": 7, "6.0": 8}  # pnpm's major version, by the lock's format
LOCK_ONLY = "--lockfile-only --ignore-scripts"
# A direct dependency in the lock. The groups are its name, its range and its version.
_DIRECT = re.compile(r"^ +'?([^\s']+?)'?:\r?\n +specifier: (.*?)\r?\n +version: ([^\s(]*)", re.MULTILINE)
# A package in the lock. The groups are its name, its version and the Node that it needs.
_ENGINES = re.compile(
    r"^  '?/?((?:@[^/\s]+/)?[^/@\s]+)[@/](\d[^(_':\s]*).*\n(?:    .*\n)*?    engines: \{.*?\bnode: '?([^',}]*)",
    re.MULTILINE,
)


class PnpmLocker(NodeLocker):
    FORMAT = pnpm.FORMAT
    PROGRAM = "pnpm"
    FORMAT_MARK = r"^lockfileVersion: '?([\d.]+)"

    @cached_property
    def program(self) -> str:
        """The installed pnpm or, for a lock in an older format, the last one that writes that."""
        mark = re.search(self.FORMAT_MARK, self.old_text, re.MULTILINE)
        major = _LAST_WRITER.get(mark[1]) if mark else None
        if not major or self.scratch.output("pnpm --version").startswith(f"{major}."):
            return "pnpm"
        older = f"npx --yes pnpm@{major}"
        return older if self.scratch.succeeds(f"{older} --version") else "pnpm"

    @cached_property
    def _knows_age(self) -> bool:
        running = parsed(self.ecosystem, self.scratch.output(f"{self.program} --version").split())
        return running >= parsed(self.ecosystem, [_FIRST_WITH_RELEASE_AGE])

    @cached_property
    def _own_minutes(self) -> str:
        return self.scratch.output("pnpm config get minimumReleaseAge").strip()

    @property
    def install_only(self) -> str:
        return f"{self.install.replace('pnpm', self.program, 1)} --ignore-scripts"

    def upgrade(self, request: Request) -> None:
        words = ["--recursive"] if self.view.has("pnpm-workspace.yaml") else []
        if request.cutoff and self._knows_age:
            words.append(f"--config.minimum-release-age={request.age_minutes(self._own_minutes)}")
        if self.has_other_sources or not request.is_everything:
            words += ["--depth=Infinity", *request.names]
        with self.narrowed_ranges(request):
            self.scratch.require(f"{self.program} update --no-save {LOCK_ONLY} {shlex.join(words)}")
        self.sync()

    def sync(self) -> None:
        self.scratch.require(f"{self.program} install --no-frozen-lockfile {LOCK_ONLY}")
        if not self.registry_lines(self.old_text):
            # pnpm notes a tarball's address only if it is not the registry's usual one, as with some mirrors.
            text = self.scratch.read(self.path)
            self.scratch.write(self.path, re.sub(r"(\{integrity: \S+), tarball: \S+/-/\S+\.tgz\}", r"\1}", text))
        self.keep_registry()

    def why_unfit(self, moves: list[Move], request: Request) -> dict[str, str]:
        too_young = {} if self._knows_age else self.too_young(moves, request)
        return too_young | super().why_unfit(moves, request)

    def engines(self, text: str) -> NeededNodes:
        found = _ENGINES.findall(text)
        return {(name, version): oldest_node({"engines": {"node": allowed}}) for name, version, allowed in found}

    def direct_versions(self, text: str) -> Versions:
        versions: Versions = {}
        for name, _, version in _DIRECT.findall(text):
            versions.setdefault(name, set()).add(version)
        return versions or super().direct_versions(text)

    def ranges(self, text: str) -> object:
        return sorted((name, declared.strip("'\"")) for name, declared, _ in _DIRECT.findall(text))
