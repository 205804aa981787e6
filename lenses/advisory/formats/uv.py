"""uv.lock."""

from msgspec import Struct

from lenses.advisory.formats import tables
from lenses.advisory.formats.common import by_commands, parser
from lenses.advisory.model import Contents, Format, Upgrade
from lenses.advisory.versions import PYPI
from lenses.model import Repair


class _Need(Struct):
    name: str


class _Entry(tables.Entry, kw_only=True):
    version: str = ""
    source: dict[str, object]
    dependencies: list[_Need] = []

    def needs(self) -> list[str] | None:
        return [need.name for need in self.dependencies] if "registry" in self.source else None


class _File(tables.File[_Entry]):
    version: int


@parser
def parse(data: bytes) -> Contents:
    return tables.read(data, _File, PYPI)


def repair(upgrade: Upgrade) -> Repair:
    command = ("uv", "lock", "--no-build", f"--upgrade-package={upgrade.package.name}=={upgrade.fix}")
    env = ("UV_INDEX*", "UV_*_INDEX*", "UV_FIND_LINKS", "UV_*_DIR", "UV_*_TLS", "UV_CONFIG_FILE", "UV_OFFLINE")
    return by_commands(upgrade, (*env, "UV_KEYRING_PROVIDER", "UV_PYTHON*", "UV_SYSTEM_CERTS"), command)


FORMAT = Format(PYPI, parse, repair, ("pyproject.toml",), (), ("uv",), ("pep621",))
