"""uv.lock."""

import tomllib

import msgspec
from msgspec import Struct

from lenses.advisory.formats.common import by_commands, first_lines, parser
from lenses.advisory.model import Contents, Format, Package, Upgrade
from lenses.advisory.versions import PYPI
from lenses.model import Repair


class _Need(Struct):
    name: str


class _Entry(Struct):
    name: str
    source: dict[str, object]
    version: str = ""
    dependencies: list[_Need] = []


class _File(Struct):
    version: int
    package: list[_Entry] = []


@parser
def parse(data: bytes) -> Contents:
    text = data.decode("utf-8-sig")
    lines, found = first_lines(text), Contents()
    for entry in msgspec.convert(tomllib.loads(text), _File).package:
        if "registry" in entry.source:
            needs = tuple(need.name for need in entry.dependencies)
            found.packages.append(Package(entry.name, entry.version, lines.get(f'name = "{entry.name}"', 0), needs))
        else:
            found.others.append(entry.name)
    return found


def repair(upgrade: Upgrade) -> Repair:
    command = ("uv", "lock", "--no-build", f"--upgrade-package={upgrade.package.name}=={upgrade.fix}")
    env = ("UV_INDEX*", "UV_*_INDEX*", "UV_FIND_LINKS", "UV_*_DIR", "UV_*_TLS", "UV_CONFIG_FILE", "UV_OFFLINE")
    return by_commands(upgrade, (*env, "UV_KEYRING_PROVIDER", "UV_PYTHON*", "UV_SYSTEM_CERTS"), command)


FORMAT = Format(PYPI, parse, repair, ("pyproject.toml",), (), ("uv",), ("pep621",))
