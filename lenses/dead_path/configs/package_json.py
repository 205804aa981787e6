"""package.json: scripts, workspaces, local dependencies, and entry points where nothing builds them."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import globs, shell
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import Source, is_literal, reader
from lenses.dead_path.configs.trees import at, from_json, leaves, texts

_BUILDS = re.compile(r"build|compile|bundle|prepare|prepack|prepublish|dist|generate")
_LOCAL = re.compile(r"(?:file|link):(.+)")
_OUTPUT = re.compile(r"(\./)?(dist|build|out|lib|esm|cjs)/")


@reader
def parse(source: Source) -> Iterator[Mention]:
    manifest = from_json(source)
    for script in texts(manifest, "scripts.*"):
        for (path, index), is_script, kind in shell.needs(script):
            if is_script and path not in script[:index]:
                yield script.mention(Proof.MOVED if _OUTPUT.match(path) else Proof.KNOWN, index, path, kind=kind)
    for pattern in texts(manifest, "workspaces") + texts(manifest, "workspaces.packages"):
        yield from globs.glob(pattern, globs.MINIMATCH, Proof.TRACKED, "folder")
    for version in texts(manifest, "dependencies|devDependencies|optionalDependencies.*"):
        if (local := _LOCAL.match(version)) and is_literal(local[1]):
            yield version.mention(Proof.TRACKED, local.start(1), local[1])
    if not any(_BUILDS.search(".".join(keys)) for keys, _ in leaves(at(manifest, "scripts"))):
        yield from _published(manifest)


def _published(manifest: object) -> Iterator[Mention]:
    for _, path in leaves(at(manifest, "main|module|types|typings|bin|exports")):
        if is_literal(path) and (not _OUTPUT.match(path) or path.removeprefix("./").startswith("lib/")):
            # With no build, lib/ holds source. Node adds the extension.
            yield path.mention(Proof.MOVED, kind="file", pattern=rf"^{re.escape(path.removeprefix('./'))}\.\w+$")
    for pattern in texts(manifest, "files"):
        if not _OUTPUT.match(f"{pattern}/"):
            yield from globs.glob(pattern, globs.MINIMATCH, Proof.MOVED)
