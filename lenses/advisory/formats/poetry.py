"""Reading poetry.lock, and upgrading a package in it with Poetry."""

from lenses.advisory.ecosystems import PYPI
from lenses.advisory.formats.common import command_repair, errors_as_problem, restore_command
from lenses.advisory.formats.toml_tables import PackageTable, TomlLock, parse_toml_lock
from lenses.advisory.model import LockContents, LockFormat, Upgrade
from lenses.model import Repair

_ENV = (
    "POETRY_HTTP_BASIC_*", "POETRY_CERTIFICATES_*", "POETRY_*_DIR", "POETRY_KEYRING_*", "REQUESTS_CA_BUNDLE",
    "POETRY_VIRTUALENVS_CREATE=false",
)  # fmt: skip
# --project keeps Poetry 1 from running: it refuses the option, and its `lock` would upgrade everything.
_POETRY = ("poetry", "--project=.", "--no-interaction", "--no-plugins")


class _PoetryPackage(PackageTable):
    source: dict[str, object] = {}
    dependencies: dict[str, object] = {}

    def needs(self) -> list[str] | None:
        if self.source.get("type", "legacy") != "legacy":  # "legacy" is Poetry's word for a package index.
            return None
        # A dependency written as a table may be optional, or have a marker.
        return [name for name, constraint in self.dependencies.items() if isinstance(constraint, str)]


class _PoetryLock(TomlLock[_PoetryPackage]):
    metadata: dict[str, object]


@errors_as_problem
def parse(data: bytes) -> LockContents:
    return parse_toml_lock(data, _PoetryLock, PYPI)


def repair(upgrade: Upgrade) -> Repair:
    """Pin the fixed version, take the pin back, and lock again. `poetry update` could only go to the newest version."""
    pin = (*_POETRY, "add", "--lock", "--group=nightdesk", f"{upgrade.package.name}=={upgrade.fix}")
    unpin = restore_command("pyproject.toml")
    lock_again = (*_POETRY, "lock")
    return command_repair(upgrade, _ENV, pin, unpin, lock_again)


FORMAT = LockFormat(
    ecosystem=PYPI,
    path_pattern=r"poetry\.lock",
    parse=parse,
    repair=repair,
    dependabot_ecosystems=("pip",),
    renovate_managers=("poetry",),
    manifests=("pyproject.toml",),
)
