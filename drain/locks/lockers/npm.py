"""Refreshing package-lock.json or npm-shrinkwrap.json."""

import json
import re
import shlex
from functools import cached_property

from drain.locks.lockers.base import Request
from drain.locks.lockers.engines import oldest_node
from drain.locks.lockers.node import SECTIONS, NeededNodes, NodeLocker
from drain.locks.versions import Move, Versions, versions_of
from fleet.ecosystems.folder import table
from lenses.advisory.formats import npm

_FIRST_WITH_LIBC = 11
_UNSTEADY_FIELDS = ("libc", "peer", "license")  # Each release of npm has its own idea of them.


class NpmLocker(NodeLocker):
    FORMAT = npm.FORMAT
    PROGRAM = "npm"
    FORMAT_MARK = r'"lockfileVersion": *(\d+)'

    @cached_property
    def _program(self) -> str:
        """The npm that package.json names, or the installed one unless it is too old for the lock's fields."""
        declared = str(self.manifests["package.json"].get("packageManager", "")).partition("+")[0]
        installed = self.scratch.output("npm --version").strip()
        if declared.startswith("npm@") and declared != f"npm@{installed}":
            return shlex.join(["npx", "--yes", declared])
        if '"libc"' in self.old_text and int(installed.partition(".")[0]) < _FIRST_WITH_LIBC:
            return f"npx --yes npm@{_FIRST_WITH_LIBC}"
        return "npm"

    @cached_property
    def _has_peers(self) -> bool:
        """Whether the lock holds peer dependencies, and the project's own settings leave it at that."""
        packages = table(json.loads(self.old_text), "packages").values()
        return any("peer" in package for package in packages) and "legacy-peer-deps" not in self.view.text(".npmrc")

    def npm(self, *words: str) -> None:
        version = json.loads(self.old_text)["lockfileVersion"]
        options = [*npm.LOCK_ONLY, "--package-lock", f"--lockfile-version={version}"]
        if self._has_peers:  # The owner's own setting would drop them, and `npm ci` would fail for everyone else.
            options.append("--legacy-peer-deps=false")
        self.scratch.require(f"{self._program} {shlex.join([*words, *options])}")

    @property
    def install_only(self) -> str:
        peers = " --legacy-peer-deps=false" if self._has_peers else ""
        return f"{self.install.replace('npm', self._program, 1)} --ignore-scripts --no-audit --no-fund{peers}"

    def upgrade(self, request: Request) -> None:
        before = [f"--before={request.timestamp}"] if request.cutoff else []
        with self.narrowed_ranges(request):
            is_everything = request.is_everything and not self.has_other_sources
            self.npm("update", *before, *([] if is_everything else request.names))
        self.sync()

    def sync(self) -> None:
        self.npm("install")
        self.keep_registry()
        self._keep_fields()

    def _keep_fields(self) -> None:
        """Undo what depends on the folder's name or on npm's release: the lock's name, and unmoved packages' fields."""
        text = self.scratch.read(self.path)
        old = json.loads(self.old_text)
        new = json.loads(text)
        if "name" in old and "name" not in self.manifests["package.json"]:
            new["name"] = old["name"]
        packages = table(new, "packages")
        for path, package in packages.items():
            earlier = table(old, "packages", path)
            if earlier and _steady(earlier) == _steady(package):
                packages[path] = earlier
        if new != json.loads(text):
            indent = re.match(r"\{\r?\n([ \t]*)", text)
            dumped = json.dumps(new, indent=indent[1] if indent else None, ensure_ascii=False)
            self.scratch.write(self.path, dumped + "\n")

    def needed_nodes(self, moves: list[Move]) -> tuple[NeededNodes, NeededNodes]:
        has_engines = "packages" in json.loads(self.old_text)
        return super().needed_nodes(moves) if has_engines else self.registry_nodes(moves)

    def engines(self, text: str) -> NeededNodes:
        needed = {}
        for path, package in table(json.loads(text), "packages").items():
            name = package.get("name") or path.rpartition("node_modules/")[2]
            needed[name, package.get("version")] = oldest_node(package)
        return needed

    def direct_versions(self, text: str) -> Versions:
        packages = self.parse(text)
        return versions_of(
            package for package in packages if package.name in self.direct and package.held != npm.NESTED
        )

    def ranges(self, text: str) -> object:
        packages = table(json.loads(text), "packages")
        own = {path: package for path, package in packages.items() if "node_modules/" not in path}
        keys = (*SECTIONS, "peerDependencies", "version")
        return {path: [package.get(key) or None for key in keys] for path, package in own.items()}


def _steady(package: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in package.items() if key not in _UNSTEADY_FIELDS}
