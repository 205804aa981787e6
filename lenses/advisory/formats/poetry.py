"""poetry.lock."""

import tomllib

import msgspec
from msgspec import Struct

from lenses.advisory.formats.common import by_commands, first_lines, parser, restore
from lenses.advisory.model import Contents, Format, Package, Upgrade
from lenses.advisory.versions import PYPI, normal
from lenses.model import Repair


class _Entry(Struct):
    name: str
    version: str
    source: dict[str, object] = {}
    dependencies: dict[str, object] = {}


class _File(Struct):
    metadata: dict[str, object]
    package: list[_Entry] = []


@parser
def parse(data: bytes) -> Contents:
    text = data.decode("utf-8-sig")
    lines, found = first_lines(text), Contents()
    for entry in msgspec.convert(tomllib.loads(text), _File).package:
        name = normal(PYPI, entry.name)
        if entry.source.get("type", "legacy") == "legacy":
            needs = tuple(normal(PYPI, need) for need, spec in entry.dependencies.items() if isinstance(spec, str))
            found.packages.append(Package(name, entry.version, lines.get(f'name = "{entry.name}"', 0), needs))
        else:
            found.others.append(name)
    return found


def repair(upgrade: Upgrade) -> Repair:
    """`poetry update` only goes to the newest version. So pin the fix, take the pin back, and lock again."""
    # Poetry 1, whose `lock` would upgrade everything, refuses --project.
    poetry = ("poetry", "--project=.", "--no-interaction", "--no-plugins")
    pin = (*poetry, "add", "--lock", "--group=nightdesk", f"{upgrade.package.name}=={upgrade.fix}")
    env = ("POETRY_HTTP_BASIC_*", "POETRY_CERTIFICATES_*", "POETRY_*_DIR", "POETRY_KEYRING_*", "REQUESTS_CA_BUNDLE")
    commands = (pin, restore("pyproject.toml"), (*poetry, "lock"))
    return by_commands(upgrade, (*env, "POETRY_VIRTUALENVS_CREATE=false"), *commands)


FORMAT = Format(PYPI, parse, repair, ("pyproject.toml",), (), ("pip",), ("poetry",))
