"""package-lock.json, in its versions 1 to 3."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from lenses.advisory.formats.common import by_commands, first_lines, parser, restore
from lenses.advisory.model import Contents, Format, Package, Upgrade
from lenses.advisory.versions import NPM, is_compatible
from lenses.model import Repair

ENV = ("NPM_CONFIG_*", "npm_config_*", "NPM_TOKEN", "NODE_AUTH_TOKEN", "NODE_EXTRA_CA_CERTS")
SIMPLE_RANGE = re.compile(r"([~^]?)\d+\.\d+\.\d+")
_FROM_REGISTRY = re.compile(r"https?://(?>.*?/-/).*\.tgz")
_HOISTED, _NESTED = "hoisted", "nested"


class _Entry(Struct, rename="camel"):
    name: str = ""
    version: str = ""
    resolved: str | bool | None = None
    link: bool = False
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}


class _OldEntry(Struct):
    version: str = ""
    resolved: str | bool | None = None
    requires: dict[str, str] = {}
    dependencies: "dict[str, _OldEntry]" = {}


class _File(Struct, rename="camel"):
    lockfile_version: int
    packages: dict[str, _Entry] | None = None
    dependencies: dict[str, _OldEntry] = {}


@parser
def parse(data: bytes) -> Contents:
    text = data.decode("utf-8-sig")
    file, lines, found = msgspec.json.decode(text, type=_File), first_lines(text), Contents()
    entries = dict(_flattened(file.dependencies, "")) if file.packages is None else file.packages
    root = entries.get("", _Entry())
    wanted = root.dependencies | root.dev_dependencies
    for place, entry in entries.items():
        _, installed, folder = place.rpartition("node_modules/")
        if not installed:
            continue
        name = entry.name or folder
        is_foreign = isinstance(entry.resolved, str) and entry.resolved and not _FROM_REGISTRY.match(entry.resolved)
        if entry.link or is_foreign or not entry.version[:1].isdigit():
            found.others.append(name)
            continue
        held = wanted.get(name, _HOISTED) if place == f"node_modules/{name}" else _NESTED
        line = lines.get(f'"{place}": {{') or lines.get(f'"{folder}": {{', 0)
        found.packages.append(Package(name, entry.version, line, tuple(entry.dependencies), held))
    return found


def _flattened(entries: dict[str, _OldEntry], parent: str) -> Iterator[tuple[str, _Entry]]:
    for folder, old in entries.items():
        place = f"{parent}node_modules/{folder}"
        alias = re.fullmatch(r"npm:(.+)@(.+)", old.version)
        name, version = alias.groups() if alias else (folder, old.version)
        yield place, _Entry(name, version, old.resolved, dependencies=old.requires)
        yield from _flattened(old.dependencies, f"{place}/")


def repair(upgrade: Upgrade) -> Repair:
    package, fix = upgrade.package, upgrade.fix
    quietly = ("--package-lock-only", "--ignore-scripts", "--no-audit", "--no-fund")
    if package.held == _NESTED:  # npm cannot be told a version for a copy inside another package.
        return by_commands(upgrade, ENV, ("npm", "update", *quietly, package.name), exact=False)
    install, wanted = ("npm", "install", *quietly), f"{package.name}@{fix}"
    if (simple := SIMPLE_RANGE.fullmatch(package.held)) and is_compatible(NPM, package.version, fix):
        return by_commands(
            upgrade, ENV, (*install, f"--save-prefix={simple[1]}" if simple[1] else "--save-exact", wanted)
        )
    return by_commands(upgrade, ENV, (*install, wanted), restore("package.json"), install)


FORMAT = Format(NPM, parse, repair, ("package.json",), (), ("npm",), ("npm",))
