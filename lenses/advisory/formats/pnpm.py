"""pnpm-lock.yaml, in its versions 5 to 9."""

import re

import msgspec
from msgspec import Struct

from lenses.advisory.formats.common import by_commands, first_lines, parser
from lenses.advisory.formats.npm import ENV, SIMPLE_RANGE
from lenses.advisory.model import Contents, Format, Package, Upgrade
from lenses.advisory.versions import NPM, is_compatible
from lenses.model import Repair
from lenses.readers import plain_yaml
from lenses.readers.blobs import MAX_BYTES

_KEY = re.compile(r"/?((?:@[^/]+/)?[^/@]+)[@/](?:(\d+\.\d+\.\d+[^(_]*)|.*)")
_WORKSPACE = "pnpm-workspace.yaml"
_HOOKS = (".pnpmfile.cjs", ".pnpmfile.mjs")


class _Entry(Struct):
    resolution: dict[str, object] = {}
    dependencies: dict[str, str] = {}


class _Importer(Struct, rename="camel"):
    dependencies: dict[str, dict[str, str] | str] = {}
    dev_dependencies: dict[str, dict[str, str] | str] = {}


class _File(_Importer, kw_only=True):
    lockfile_version: str
    importers: dict[str, _Importer] = {}
    packages: dict[str, _Entry] = {}
    snapshots: dict[str, _Entry] = {}


@parser
def parse(data: bytes) -> Contents:
    text = data.decode("utf-8-sig")
    *earlier, last = plain_yaml.documents(text)  # An earlier document locks pnpm itself.
    blank = "\n" * sum(part.count("\n") for part in earlier)
    document = plain_yaml.load(blank + last, lambda node: node.value, most=MAX_BYTES)
    file, lines, found = msgspec.convert(document, _File), first_lines(blank + last), Contents()
    needs = {key.partition("(")[0]: entry.dependencies for key, entry in file.snapshots.items()}
    wanted = {
        name: need.get("specifier", "")
        for importer in (file, *file.importers.values())
        for name, need in (importer.dependencies | importer.dev_dependencies).items()
        if isinstance(need, dict)
    }
    for key, entry in file.packages.items():
        if not (match := _KEY.match(key)):
            continue
        name, version = match.groups()
        if not version or "type" in entry.resolution:
            found.others.append(name)
            continue
        line = lines.get(f"{key}:") or lines.get(f"'{key}':", 0)
        found.packages.append(
            Package(name, version, line, tuple(needs.get(key, entry.dependencies)), wanted.get(name, ""))
        )
    return found


def repair(upgrade: Upgrade) -> Repair | None:
    lock, package, fix, _ = upgrade
    if any(path.endswith(_HOOKS) for path in lock.companions):
        return None  # The lock is wrong without its hooks, and they are the repository's code.
    # Outside a workspace, --recursive makes pnpm pass over indirect dependencies.
    reach = ["--recursive"] if any(path.endswith(_WORKSPACE) for path in lock.companions) else []
    update = ("pnpm", "update", *reach, "--lockfile-only", "--ignore-scripts", "--ignore-pnpmfile")
    is_alone = all(other.version == package.version for other in lock.contents.packages if other.name == package.name)
    if is_alone and SIMPLE_RANGE.fullmatch(package.held) and is_compatible(NPM, package.version, fix):
        return by_commands(upgrade, ENV, (*update, f"{package.name}@{fix}"))
    # pnpm passes over a version that is asked of an indirect dependency.
    return by_commands(upgrade, ENV, (*update, "--no-save", "--depth=Infinity", package.name), exact=False)


FORMAT = Format(NPM, parse, repair, ("package.json",), (_WORKSPACE, *_HOOKS), ("npm",), ("npm",))
