"""Reading poetry.lock."""

from lenses.advisory.ecosystems import PYPI
from lenses.advisory.formats.common import errors_as_problem
from lenses.advisory.formats.toml_tables import PackageTable, TomlLock, parse_toml_lock
from lenses.advisory.model import LockContents, LockFormat

_ENV = (
    "POETRY_HTTP_BASIC_*", "POETRY_CERTIFICATES_*", "POETRY_*_DIR", "POETRY_KEYRING_*", "REQUESTS_CA_BUNDLE",
)  # fmt: skip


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


FORMAT = LockFormat(
    ecosystem=PYPI,
    path_pattern=r"poetry\.lock",
    parse=parse,
    env=_ENV,
    dependabot_ecosystems=("pip",),
    renovate_managers=("poetry",),
    manifests=("pyproject.toml",),
)
