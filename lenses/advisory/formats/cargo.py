"""Cargo.lock."""

from lenses.advisory.formats import tables
from lenses.advisory.formats.common import by_commands, parser
from lenses.advisory.model import Contents, Format, Upgrade
from lenses.advisory.versions import CRATES
from lenses.model import Repair


class _Entry(tables.Entry):
    source: str = ""
    dependencies: list[str] = []

    def needs(self) -> list[str] | None:
        if not self.source.startswith(("registry+", "sparse+")):
            return None
        return [need.partition(" ")[0] for need in self.dependencies]


class _File(tables.File[_Entry]):
    package: list[_Entry]


@parser
def parse(data: bytes) -> Contents:
    return tables.read(data, _File, CRATES)


def repair(upgrade: Upgrade) -> Repair:
    package = upgrade.package
    command = ("cargo", "update", f"--package={package.name}@{package.version}", f"--precise={upgrade.fix}")
    return by_commands(
        upgrade, ("CARGO_HOME", "CARGO_REGISTRIES_*", "CARGO_HTTP_*", "CARGO_NET_*", "RUSTUP_*"), command
    )


FORMAT = Format(CRATES, parse, repair, ("Cargo.toml",), (), ("cargo",), ("cargo",))
