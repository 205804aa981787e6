"""Reading pnpm-lock.yaml, in its versions 5 to 9, and upgrading a package in it with `pnpm update`."""

import re

import msgspec
from msgspec import Struct

from lenses.advisory.ecosystems import NPM
from lenses.advisory.formats.common import command_repair, errors_as_problem, first_line_numbers
from lenses.advisory.formats.npm import NPM_ENV, can_raise_range
from lenses.advisory.model import LockContents, LockedPackage, LockFormat, Upgrade
from lenses.model import Repair
from lenses.readers.blobs import MAX_BYTES

# A package's key, as `/name/1.2.3_peer`, `/name@1.2.3(peer)` or `name@1.2.3`. The groups are its name and version.
_PACKAGE_KEY = re.compile(r"/?((?:@[^/]+/)?[^/@]+)[@/](?:(\d+\.\d+\.\d+[^(_]*)|.*)")
_WORKSPACE_FILE = "pnpm-workspace.yaml"
_HOOK_FILES = (".pnpmfile.cjs", ".pnpmfile.mjs")


class _PnpmPackage(Struct, rename="camel"):
    resolution: dict[str, object] = {}  # It has a `type` if the package comes from git or a folder.
    dependencies: dict[str, str] = {}
    optional_dependencies: dict[str, str] = {}

    @property
    def needs(self) -> tuple[str, ...]:
        return (*self.dependencies, *self.optional_dependencies)


class _PnpmImporter(Struct, rename="camel"):
    """The direct dependencies of the project, or of one member of its workspace."""

    dependencies: dict[str, dict[str, str] | str] = {}
    dev_dependencies: dict[str, dict[str, str] | str] = {}


class _PnpmLock(_PnpmImporter, kw_only=True):
    lockfile_version: str
    importers: dict[str, _PnpmImporter] = {}
    packages: dict[str, _PnpmPackage] = {}
    snapshots: dict[str, _PnpmPackage] = {}  # Where version 9 keeps each package's dependencies.


@errors_as_problem
def parse(data: bytes) -> LockContents:
    from lenses.readers import plain_yaml

    # An earlier document locks pnpm itself. It becomes blank lines, so that the line numbers stay right.
    *earlier, last = plain_yaml.documents(data.decode("utf-8-sig"))
    text = "\n" * sum(document.count("\n") for document in earlier) + last
    lock = msgspec.convert(plain_yaml.load(text, lambda node: node.value, most=MAX_BYTES), _PnpmLock)
    line_numbers = first_line_numbers(text)
    needs_by_key = {key.partition("(")[0]: snapshot.needs for key, snapshot in lock.snapshots.items()}
    direct_ranges = _direct_ranges(lock)
    contents = LockContents()
    for key, package in lock.packages.items():
        match = _PACKAGE_KEY.match(key)
        if not match:
            continue
        name, version = match.groups()
        if not version or "type" in package.resolution:
            contents.unpinned.append(name)
            continue
        line = line_numbers.get(f"{key}:") or line_numbers.get(f"'{key}':", 0)
        needs = needs_by_key.get(key, package.needs)
        contents.packages.append(LockedPackage(name, version, line, needs=needs, held=direct_ranges.get(name, "")))
    return contents


def _direct_ranges(lock: _PnpmLock) -> dict[str, str]:
    """Return the version range of each direct dependency."""
    ranges = {}
    for importer in (lock, *lock.importers.values()):
        for name, dependency in (importer.dependencies | importer.dev_dependencies).items():
            if isinstance(dependency, dict):
                ranges[name] = dependency.get("specifier", "")
    return ranges


def repair(upgrade: Upgrade) -> Repair | None:
    lock = upgrade.lock
    package = upgrade.package
    if any(path.endswith(_HOOK_FILES) for path in lock.companions):
        return None  # The lock would be wrong without its hooks, and running them would run the repository's code.
    # Outside a workspace, --recursive makes pnpm pass over indirect dependencies.
    is_workspace = any(path.endswith(_WORKSPACE_FILE) for path in lock.companions)
    recursive = ["--recursive"] if is_workspace else []
    update = ("pnpm", "update", *recursive, "--lockfile-only", "--ignore-scripts", "--ignore-pnpmfile")
    locked_versions = {other.version for other in lock.contents.packages if other.name == package.name}
    if locked_versions == {package.version} and can_raise_range(upgrade):
        return command_repair(upgrade, NPM_ENV, (*update, f"{package.name}@{upgrade.fix}"))
    # pnpm ignores a version that is asked of an indirect dependency.
    return command_repair(upgrade, NPM_ENV, (*update, "--no-save", "--depth=Infinity", package.name), exact=False)


FORMAT = LockFormat(
    ecosystem=NPM,
    path_pattern=r"pnpm-lock\.yaml",
    parse=parse,
    repair=repair,
    dependabot_ecosystems=("npm",),
    renovate_managers=("npm",),
    manifests=("package.json",),
    companions=(_WORKSPACE_FILE, *_HOOK_FILES),
)
