"""Finds the paths in CODEOWNERS, as GitHub and GitLab read it."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention
from lenses.dead_path.configs.source import ConfigSource, config_parser

# The first word of a line that is not a comment, and not one of GitLab's `[Section]` or `^[Section]` lines.
_RULE_GLOB = re.compile(r"^[ \t]*(?![#\[^@])((?:\\ |\S)+)", re.MULTILINE)


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    for rule in _RULE_GLOB.finditer(source.text):
        glob = source.substring(*rule.span(1))
        yield from globs.glob_mentions(glob, globs.CODEOWNERS)
