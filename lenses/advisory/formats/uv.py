"""Reading uv.lock."""

from msgspec import Struct

from lenses.advisory.ecosystems import PYPI
from lenses.advisory.formats.common import errors_as_problem
from lenses.advisory.formats.toml_tables import PackageTable, TomlLock, parse_toml_lock
from lenses.advisory.model import LockContents, LockFormat

UV_ENV = (
    "UV_INDEX*", "UV_*_INDEX*", "UV_FIND_LINKS", "UV_*_DIR", "UV_*_TLS", "UV_CONFIG_FILE", "UV_OFFLINE",
    "UV_KEYRING_PROVIDER", "UV_PYTHON*", "UV_SYSTEM_CERTS",
)  # fmt: skip


class _UvDependency(Struct):
    name: str


class _UvPackage(PackageTable, kw_only=True):
    version: str = ""
    source: dict[str, object]
    dependencies: list[_UvDependency] = []

    def needs(self) -> list[str] | None:
        if "registry" not in self.source:
            return None
        return [dependency.name for dependency in self.dependencies]


class _UvLock(TomlLock[_UvPackage]):
    version: int


@errors_as_problem
def parse(data: bytes) -> LockContents:
    return parse_toml_lock(data, _UvLock, PYPI)


FORMAT = LockFormat(
    ecosystem=PYPI,
    path_pattern=r"uv\.lock",
    parse=parse,
    env=UV_ENV,
    dependabot_ecosystems=("uv",),
    renovate_managers=("pep621",),
    manifests=("pyproject.toml",),
)
