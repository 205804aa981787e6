"""Cargo.toml: targets, path dependencies, workspace members and packaged files."""

from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import Source, is_literal, reader
from lenses.dead_path.configs.trees import from_toml, texts

_MANIFEST = "Cargo.toml"
_TABLES = "dependencies|dev-dependencies|build-dependencies"
_DEPENDENCIES = (f"{_TABLES}.*.path", f"target.*.{_TABLES}.*.path")


@reader
def parse(source: Source) -> Iterator[Mention]:
    manifest = from_toml(source)
    for path in texts(manifest, "lib|bin|test|example|bench.path") + texts(manifest, "package.build"):
        if is_literal(path):
            yield path.mention(Proof.KNOWN, kind="file", suspect=True)
    for route in (*_DEPENDENCIES, "workspace.dependencies.*.path", "patch.*.*.path"):
        for path in filter(is_literal, texts(manifest, route)):
            yield path.mention(Proof.KNOWN, kind="folder", marker=_MANIFEST, suspect=route in _DEPENDENCIES)
    for path in filter(is_literal, texts(manifest, "package.readme|license-file")):
        yield path.mention(Proof.KNOWN, kind="file", suspect=True)
    for member in texts(manifest, "workspace.members|default-members"):
        if is_literal(member):
            yield member.mention(Proof.KNOWN, kind="folder", marker=_MANIFEST)
        else:
            yield from globs.glob(member, globs.SHELL)
    for pattern in texts(manifest, "package.include"):
        yield from globs.glob(pattern, globs.GITIGNORE)
