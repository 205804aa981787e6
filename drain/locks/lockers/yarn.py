"""Refreshing yarn.lock, of Yarn 1 or a later one. A package is taken out of the lock, and Yarn resolves it anew."""

import re
import shlex
from functools import cached_property

from drain.locks.lockers.base import Request
from drain.locks.lockers.node import SECTIONS, NeededNodes, NodeLocker
from drain.locks.versions import Move, Versions
from drain.workspace.errors import StepFailed
from fleet.ecosystems.folder import table
from lenses.advisory.formats import yarn

_LOCK_VERSION = re.compile(r"^__metadata:\s+version: (\d+)", re.MULTILINE)
# By the lock's version: a package of Yarn that writes it, and how the version of any that does begins.
_WRITERS = {
    "": ("yarn@1.22.22", "1."),
    "6": ("@yarnpkg/cli-dist@3.8.7", "3."),
    "8": ("@yarnpkg/cli-dist@4.12.0", "4.12."),
}


class YarnLocker(NodeLocker):
    FORMAT = yarn.FORMAT
    PROGRAM = "yarn"
    FETCHED_BY = ("npx",)
    FORMAT_MARK = r"^(?:# yarn lockfile v1|__metadata:\s+version: \d+|  cacheKey: \w+)"

    @cached_property
    def _is_berry(self) -> bool:
        return "\n__metadata:" in self.old_text

    @cached_property
    def _knows_age(self) -> bool:
        return self._is_berry and self.scratch.succeeds(f"{self.program} config get npmMinimalAgeGate")

    @cached_property
    def program(self) -> str:
        """The installed Yarn, which switches to a version that the project names. Else one that writes this format."""
        is_named = "packageManager" in self.manifests["package.json"] or "yarnPath" in self.view.text(".yarnrc.yml")
        lock_version = _LOCK_VERSION.search(self.old_text)
        package, major = _WRITERS.get(lock_version[1] if lock_version else "", ("", ""))
        if is_named or not package:
            return "yarn"
        # One that fails is not replaced: it may be corepack, refusing a download that it cannot verify.
        if self.scratch.succeeds("command -v yarn") and self.scratch.output("yarn --version").startswith(major):
            return "yarn"
        return f"npx --yes --package={package} yarn"

    @cached_property
    def _version(self) -> str:
        return self.scratch.output(f"{self.program} --version")

    @property
    def frozen_install(self) -> str:
        return self.install.replace("yarn", self.program, 1)

    def upgrade(self, request: Request) -> None:
        """Yarn cannot be told an upper bound, so a package that would leave its major version stays as it is."""
        moving = set(request.names).difference(request.majors)
        kept = []
        for entry in yarn.split_entries(self.old_text):
            package = yarn.package_of(entry)
            if not package or package.name not in moving:
                kept.append(entry)
        self.scratch.write(self.path, "\n".join(kept))
        env = {}
        if self._knows_age:
            own_minutes = self.scratch.output(f"{self.program} config get npmMinimalAgeGate").strip()
            env["YARN_NPM_MINIMAL_AGE_GATE"] = str(request.age_minutes(own_minutes))
        self._install(env)

    def sync(self) -> None:
        self._install({})

    def _install(self, env: dict[str, str]) -> None:
        if self.view.has(".yarn/cache") or "yarn-offline-mirror" in self.view.text(".yarnrc"):
            raise StepFailed("the project keeps Yarn's packages in git, which no recipe renews")
        if self._is_berry == self._version.startswith("1."):
            raise StepFailed("the installed Yarn is not of the generation that wrote yarn.lock")
        if self._is_berry:
            unfrozen = env | {"YARN_ENABLE_IMMUTABLE_INSTALLS": "0"}
            self.scratch.require(f"{self.program} install --mode=update-lockfile", unfrozen)
        else:
            install = f"{self.program} install --ignore-scripts --ignore-engines --non-interactive"
            self.scratch.require(f"rm -f node_modules/.yarn-integrity && {install}")
        self.keep_registry()

    def why_unfit(self, moves: list[Move], request: Request) -> dict[str, str]:
        too_young = {} if self._knows_age else self.too_young(moves, request)
        return too_young | super().why_unfit(moves, request)

    def needed_nodes(self, moves: list[Move]) -> tuple[NeededNodes, NeededNodes]:
        return self.registry_nodes(moves)

    def registry_option(self) -> str:
        key = "npmRegistryServer" if self._is_berry else "registry"
        return shlex.quote("--registry=" + self.scratch.output(f"{self.program} config get {key}").strip())

    def direct_versions(self, text: str) -> Versions:
        sections = [table(manifest, key) for manifest in self.manifests.values() for key in SECTIONS]
        declared = {(name, str(wanted)) for section in sections for name, wanted in section.items()}
        versions: Versions = {}
        for entry in yarn.split_entries(text):
            package = yarn.package_of(entry)
            if package and declared.intersection(yarn.patterns_of(entry)):
                versions.setdefault(package.name, set()).add(package.version)
        return versions

    def ranges(self, text: str) -> object:
        return {pattern for entry in yarn.split_entries(text) for pattern in yarn.patterns_of(entry)}
