"""Reading package-lock.json and npm-shrinkwrap.json, in their versions 1 to 3."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from lenses.advisory.ecosystems import NPM
from lenses.advisory.formats.common import errors_as_problem, first_line_numbers
from lenses.advisory.model import LockContents, LockedPackage, LockFormat

NPM_ENV = ("NPM_CONFIG_*", "npm_config_*", "NPM_TOKEN", "NODE_AUTH_TOKEN", "NODE_EXTRA_CA_CERTS")
_REGISTRY_TARBALL = re.compile(r"https?://(?>.*?/-/).*\.tgz")
LOCK_ONLY = ("--package-lock-only", "--ignore-scripts", "--no-audit", "--no-fund")
# `Package.held` is a direct dependency's range, or one of these for an indirect one.
_HOISTED = "hoisted"  # It lies in the top node_modules.
NESTED = "nested"  # It lies inside another package, or under an alias.


class _NpmPackage(Struct, rename="camel"):
    name: str = ""
    version: str = ""
    resolved: str | bool | None = None
    link: bool = False
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}
    optional_dependencies: dict[str, str] = {}
    peer_dependencies: dict[str, str] = {}

    @property
    def is_from_registry(self) -> bool:
        if isinstance(self.resolved, str) and self.resolved and not _REGISTRY_TARBALL.match(self.resolved):
            return False
        return not self.link and self.version[:1].isdigit()


class _NpmV1Package(Struct):
    version: str = ""
    resolved: str | bool | None = None
    requires: dict[str, str] = {}
    dependencies: "dict[str, _NpmV1Package]" = {}


class _NpmLock(Struct, rename="camel"):
    """Versions 2 and 3 have `packages`, by their path. Version 1 has only a tree of `dependencies`."""

    lockfile_version: int
    packages: dict[str, _NpmPackage] | None = None
    dependencies: dict[str, _NpmV1Package] = {}


@errors_as_problem
def parse(data: bytes) -> LockContents:
    text = data.decode("utf-8-sig")
    lock = msgspec.json.decode(text, type=_NpmLock)
    line_numbers = first_line_numbers(text)
    packages = dict(_flatten_v1(lock.dependencies, "")) if lock.packages is None else lock.packages
    project = packages.get("", _NpmPackage())
    direct_ranges = project.dependencies | project.dev_dependencies
    contents = LockContents()
    for path, package in packages.items():
        if "node_modules/" not in path:
            continue  # The project itself, or a member of its workspace.
        folder = path.rpartition("node_modules/")[2]
        name = package.name or folder
        if not package.is_from_registry:
            contents.unpinned.append(name)
            continue
        held = direct_ranges.get(name, _HOISTED) if path == f"node_modules/{name}" else NESTED
        line = line_numbers.get(f'"{path}": {{') or line_numbers.get(f'"{folder}": {{', 0)
        needs = (*package.dependencies, *package.optional_dependencies)
        peers = tuple(package.peer_dependencies.items())
        contents.packages.append(LockedPackage(name, package.version, line, needs=needs, held=held, peers=peers))
    return contents


def _flatten_v1(tree: dict[str, _NpmV1Package], parent: str) -> Iterator[tuple[str, _NpmPackage]]:
    """Yield version 1's tree of packages as the later versions list them, each with its path."""
    for folder, package in tree.items():
        path = f"{parent}node_modules/{folder}"
        alias = re.fullmatch(r"npm:(.+)@(.+)", package.version)
        name, version = alias.groups() if alias else (folder, package.version)
        yield path, _NpmPackage(name, version, package.resolved, dependencies=package.requires)
        yield from _flatten_v1(package.dependencies, f"{path}/")


FORMAT = LockFormat(
    ecosystem=NPM,
    path_pattern=r"(?:package-lock|npm-shrinkwrap)\.json",
    parse=parse,
    env=NPM_ENV,
    dependabot_ecosystems=("npm",),
    renovate_managers=("npm",),
    manifests=("package.json",),
)
