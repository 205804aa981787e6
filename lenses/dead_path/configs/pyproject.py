"""Finds the paths in pyproject.toml: the project's own files, local dependencies, and files that its tools read."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, config_parser, is_literal
from lenses.dead_path.configs.trees import literal_paths_at, load_toml, strings_at, values_at, walk_strings

_OWN_FILES = ("project.readme", "project.readme|license.file", "tool.poetry.readme", "tool.hatch.version.path")
_LOCAL_DEPENDENCIES = (
    "tool.uv.sources.*.path",
    "tool.poetry.dependencies.*.path",
    "tool.poetry.group.*.dependencies.*.path",
)
_GLOBS = ("project.license-files", "tool.uv.workspace.members", "tool.pytest.ini_options.testpaths")
_PATH_KEY = re.compile(r"(^|[-_])(file(name)?s?|paths?)$")
_NOT_AN_INPUT_KEY = re.compile(r"exclude|ignore|omit|skip|out|hooks|coverage")


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    manifest = load_toml(source)
    handled_starts = set()
    for path in literal_paths_at(manifest, *_OWN_FILES):
        handled_starts.add(path.start)
        yield path.mention(Proof.TRACKED_OR_TYPO, kind="file", doubt_if_unproven=True)
    for path in literal_paths_at(manifest, *_LOCAL_DEPENDENCIES):
        handled_starts.add(path.start)
        yield path.mention(Proof.TRACKED_OR_TYPO)
    for selector in _GLOBS:
        for glob in strings_at(manifest, selector):
            handled_starts.add(glob.start)
            yield from globs.glob_mentions(glob, globs.SHELL)
    for keys, path in walk_strings(values_at(manifest, "tool")):
        if _names_an_input(keys) and path.start not in handled_starts and is_literal(path) and "/" in path.strip("./"):
            # A tool that we do not know may start from a folder of its own.
            yield path.mention(Proof.MOVED, pattern=rf"/{re.escape(path)}$")


def _names_an_input(keys: tuple[str, ...]) -> bool:
    """Whether a tool's setting, going by its keys, names a path that the tool reads."""
    if not keys or not _PATH_KEY.search(keys[-1]):
        return False
    return not _NOT_AN_INPUT_KEY.search(".".join(keys))
