"""Reading Cargo.lock."""

from lenses.advisory.ecosystems import CRATES
from lenses.advisory.formats.common import errors_as_problem
from lenses.advisory.formats.toml_tables import PackageTable, TomlLock, parse_toml_lock
from lenses.advisory.model import LockContents, LockFormat

_ENV = ("CARGO_HOME", "CARGO_REGISTRIES_*", "CARGO_HTTP_*", "CARGO_NET_*", "RUSTUP_*")


class _CargoPackage(PackageTable):
    source: str = ""
    dependencies: list[str] = []  # Each is a name, which a version may follow.

    def needs(self) -> list[str] | None:
        if not self.source.startswith(("registry+", "sparse+")):
            return None
        return [dependency.partition(" ")[0] for dependency in self.dependencies]


class _CargoLock(TomlLock[_CargoPackage]):
    package: list[_CargoPackage]


@errors_as_problem
def parse(data: bytes) -> LockContents:
    return parse_toml_lock(data, _CargoLock, CRATES)


FORMAT = LockFormat(
    ecosystem=CRATES,
    path_pattern=r"Cargo\.lock",
    parse=parse,
    env=_ENV,
    dependabot_ecosystems=("cargo",),
    renovate_managers=("cargo",),
    manifests=("Cargo.toml",),
)
