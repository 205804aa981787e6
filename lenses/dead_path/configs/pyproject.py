"""pyproject.toml: the project's own files, local dependencies, and files that its tools are told to read."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import Source, is_literal, reader
from lenses.dead_path.configs.trees import at, from_toml, leaves, texts

_FILES = ("project.readme", "project.readme|license.file", "tool.poetry.readme", "tool.hatch.version.path")
_LOCAL = ("tool.uv.sources.*.path", "tool.poetry.dependencies.*.path", "tool.poetry.group.*.dependencies.*.path")
_GLOBS = ("project.license-files", "tool.uv.workspace.members", "tool.pytest.ini_options.testpaths")
_PATH_KEY = re.compile(r"(^|[-_])(file(name)?s?|paths?)$")
_NOT_READ = re.compile(r"exclude|ignore|omit|skip|out|hooks|coverage")


@reader
def parse(source: Source) -> Iterator[Mention]:
    manifest = from_toml(source)
    known = set()
    for route in (*_FILES, *_LOCAL):
        for path in filter(is_literal, texts(manifest, route)):
            known.add(path.start)
            yield path.mention(Proof.KNOWN, kind="file" if route in _FILES else "any", suspect=route in _FILES)
    for route in _GLOBS:
        for pattern in texts(manifest, route):
            known.add(pattern.start)
            yield from globs.glob(pattern, globs.SHELL)
    for keys, path in leaves(at(manifest, "tool")):
        named = keys and _PATH_KEY.search(keys[-1]) and not _NOT_READ.search(".".join(keys))
        if named and path.start not in known and is_literal(path) and "/" in path.strip("./"):
            # A tool that we do not know may start from a folder of its own.
            yield path.mention(Proof.MOVED, pattern=rf"/{re.escape(path)}$")
