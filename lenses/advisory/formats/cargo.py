"""Cargo.lock."""

import tomllib

import msgspec
from msgspec import Struct

from lenses.advisory.formats.common import by_commands, first_lines, parser
from lenses.advisory.model import Contents, Format, Package, Upgrade
from lenses.advisory.versions import CRATES
from lenses.model import Repair


class _Entry(Struct):
    name: str
    version: str
    source: str = ""
    dependencies: list[str] = []


class _File(Struct):
    package: list[_Entry]


@parser
def parse(data: bytes) -> Contents:
    text = data.decode("utf-8-sig")
    lines, found = first_lines(text), Contents()
    for entry in msgspec.convert(tomllib.loads(text), _File).package:
        if entry.source.startswith(("registry+", "sparse+")):
            needs = tuple(need.partition(" ")[0] for need in entry.dependencies)
            found.packages.append(Package(entry.name, entry.version, lines.get(f'name = "{entry.name}"', 0), needs))
        else:
            found.others.append(entry.name)
    return found


def repair(upgrade: Upgrade) -> Repair:
    package = upgrade.package
    command = ("cargo", "update", f"--package={package.name}@{package.version}", f"--precise={upgrade.fix}")
    return by_commands(
        upgrade, ("CARGO_HOME", "CARGO_REGISTRIES_*", "CARGO_HTTP_*", "CARGO_NET_*", "RUSTUP_*"), command
    )


FORMAT = Format(CRATES, parse, repair, ("Cargo.toml",), (), ("cargo",), ("cargo",))
