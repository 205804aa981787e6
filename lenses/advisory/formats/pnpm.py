"""Reading pnpm-lock.yaml, in its versions 5 to 9."""

import re

import msgspec
from msgspec import Struct

from lenses.advisory.ecosystems import NPM
from lenses.advisory.formats.common import errors_as_problem, first_line_numbers
from lenses.advisory.formats.npm import NPM_ENV
from lenses.advisory.model import LockContents, LockedPackage, LockFile, LockFormat
from lenses.readers.blobs import MAX_BYTES

# A package's key, as `/name/1.2.3_peer`, `/name@1.2.3(peer)` or `name@1.2.3`. The groups are its name and version.
_PACKAGE_KEY = re.compile(r"/?((?:@[^/]+/)?[^/@]+)[@/](?:(\d+\.\d+\.\d+[^(_]*)|.*)")
_WORKSPACE_FILE = "pnpm-workspace.yaml"
_HOOK_FILES = (".pnpmfile.cjs", ".pnpmfile.mjs")


class _PnpmPackage(Struct, rename="camel"):
    resolution: dict[str, object] = {}  # It has a `type` if the package comes from git or a folder.
    dependencies: dict[str, str] = {}
    optional_dependencies: dict[str, str] = {}
    peer_dependencies: dict[str, str] = {}

    @property
    def needs(self) -> tuple[str, ...]:
        return (*self.dependencies, *self.optional_dependencies)


class _PnpmLock(Struct, rename="camel"):
    lockfile_version: str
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
        peers = tuple(package.peer_dependencies.items())
        contents.packages.append(LockedPackage(name, version, line, needs=needs, peers=peers))
    return contents


def can_upgrade(lock: LockFile, package: LockedPackage) -> bool:
    """The lock would be wrong without the project's hooks, and running them would run the repository's code."""
    return not any(path.endswith(_HOOK_FILES) for path in lock.companions)


FORMAT = LockFormat(
    ecosystem=NPM,
    path_pattern=r"pnpm-lock\.yaml",
    parse=parse,
    env=NPM_ENV,
    can_upgrade=can_upgrade,
    dependabot_ecosystems=("npm",),
    renovate_managers=("npm",),
    manifests=("package.json",),
    companions=(_WORKSPACE_FILE, *_HOOK_FILES),
)
