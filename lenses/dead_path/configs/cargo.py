"""Finds the paths in Cargo.toml: targets, path dependencies, workspace members and packaged files."""

from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, config_parser, is_literal
from lenses.dead_path.configs.trees import literal_paths_at, load_toml, strings_at

_MANIFEST = "Cargo.toml"
_TARGETS = ("lib|bin|test|example|bench.path", "package.build")
_DEPENDENCY_TABLES = "dependencies|dev-dependencies|build-dependencies"
_OWN_DEPENDENCIES = (f"{_DEPENDENCY_TABLES}.*.path", f"target.*.{_DEPENDENCY_TABLES}.*.path")
_WORKSPACE_DEPENDENCIES = ("workspace.dependencies.*.path", "patch.*.*.path")


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    manifest = load_toml(source)
    for path in literal_paths_at(manifest, *_TARGETS):
        yield path.mention(Proof.TRACKED_OR_TYPO, kind="file", doubt_if_unproven=True)
    for path in literal_paths_at(manifest, *_OWN_DEPENDENCIES):
        yield path.mention(Proof.TRACKED_OR_TYPO, kind="folder", marker=_MANIFEST, doubt_if_unproven=True)
    for path in literal_paths_at(manifest, *_WORKSPACE_DEPENDENCIES):
        yield path.mention(Proof.TRACKED_OR_TYPO, kind="folder", marker=_MANIFEST)
    for path in literal_paths_at(manifest, "package.readme|license-file"):
        yield path.mention(Proof.TRACKED_OR_TYPO, kind="file", doubt_if_unproven=True)
    for member in strings_at(manifest, "workspace.members|default-members"):
        if is_literal(member):
            yield member.mention(Proof.TRACKED_OR_TYPO, kind="folder", marker=_MANIFEST)
        else:
            yield from globs.glob_mentions(member, globs.SHELL)
    for glob in strings_at(manifest, "package.include"):
        yield from globs.glob_mentions(glob, globs.GITIGNORE)
