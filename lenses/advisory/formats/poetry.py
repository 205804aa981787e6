"""poetry.lock."""

from lenses.advisory.formats import tables
from lenses.advisory.formats.common import by_commands, parser, restore
from lenses.advisory.model import Contents, Format, Upgrade
from lenses.advisory.versions import PYPI
from lenses.model import Repair


class _Entry(tables.Entry):
    source: dict[str, object] = {}
    dependencies: dict[str, object] = {}

    def needs(self) -> list[str] | None:
        if self.source.get("type", "legacy") != "legacy":
            return None
        return [need for need, spec in self.dependencies.items() if isinstance(spec, str)]


class _File(tables.File[_Entry]):
    metadata: dict[str, object]


@parser
def parse(data: bytes) -> Contents:
    return tables.read(data, _File, PYPI)


def repair(upgrade: Upgrade) -> Repair:
    """`poetry update` only goes to the newest version. So pin the fix, take the pin back, and lock again."""
    # Poetry 1, whose `lock` would upgrade everything, refuses --project.
    poetry = ("poetry", "--project=.", "--no-interaction", "--no-plugins")
    pin = (*poetry, "add", "--lock", "--group=nightdesk", f"{upgrade.package.name}=={upgrade.fix}")
    env = ("POETRY_HTTP_BASIC_*", "POETRY_CERTIFICATES_*", "POETRY_*_DIR", "POETRY_KEYRING_*", "REQUESTS_CA_BUNDLE")
    commands = (pin, restore("pyproject.toml"), (*poetry, "lock"))
    return by_commands(upgrade, (*env, "POETRY_VIRTUALENVS_CREATE=false"), *commands)


FORMAT = Format(PYPI, parse, repair, ("pyproject.toml",), (), ("pip",), ("poetry",))
