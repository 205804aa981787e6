"""Finds the paths in package.json: scripts, workspaces, local dependencies, and entry points that nothing builds."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import globs, shell
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, config_parser, is_literal
from lenses.dead_path.configs.trees import load_json, strings_at, values_at, walk_strings

_BUILD_SCRIPT_NAME = re.compile(r"build|compile|bundle|prepare|prepack|prepublish|dist|generate")
_LOCAL_DEPENDENCY = re.compile(r"(?:file|link):(.+)")
_BUILD_OUTPUT = re.compile(r"(\./)?(dist|build|out|lib|esm|cjs)/")


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    manifest = load_json(source)
    yield from _script_mentions(manifest)
    for glob in strings_at(manifest, "workspaces") + strings_at(manifest, "workspaces.packages"):
        yield from globs.glob_mentions(glob, globs.MINIMATCH, Proof.TRACKED, kind="folder")
    for version in strings_at(manifest, "dependencies|devDependencies|optionalDependencies.*"):
        local = _LOCAL_DEPENDENCY.match(version)
        if local and is_literal(local[1]):
            yield version.mention(Proof.TRACKED, local.start(1), local[1])
    if not _has_build_script(manifest):
        yield from _published_mentions(manifest)


def _script_mentions(manifest: object) -> Iterator[Mention]:
    """Yield the source files that the scripts run, but for any that its script names earlier and so may make."""
    for script in strings_at(manifest, "scripts.*"):
        for (path, index), is_script, kind, _ in shell.needs(script):
            if is_script and path not in script[:index]:
                proof = Proof.MOVED if _BUILD_OUTPUT.match(path) else Proof.TRACKED_OR_TYPO
                yield script.mention(proof, index, path, kind=kind)


def _has_build_script(manifest: object) -> bool:
    scripts = walk_strings(values_at(manifest, "scripts"))
    return any(_BUILD_SCRIPT_NAME.search(".".join(keys)) for keys, _ in scripts)


def _published_mentions(manifest: object) -> Iterator[Mention]:
    """Yield the entry points and the packaged files of a package that has no build."""
    for _, path in walk_strings(values_at(manifest, "main|module|types|typings|bin|exports")):
        bare_path = path.removeprefix("./")
        # With no build, lib/ holds source.
        is_source = bare_path.startswith("lib/") or not _BUILD_OUTPUT.match(path)
        if is_literal(path) and is_source:
            with_any_extension = rf"^{re.escape(bare_path)}\.\w+$"  # Node adds the extension.
            yield path.mention(Proof.MOVED, kind="file", pattern=with_any_extension)
    for glob in strings_at(manifest, "files"):
        if not _BUILD_OUTPUT.match(f"{glob}/"):
            yield from globs.glob_mentions(glob, globs.MINIMATCH, Proof.MOVED)
