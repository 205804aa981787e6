"""CODEOWNERS, as GitHub and GitLab read it."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention
from lenses.dead_path.configs.source import Source, reader

# Not a comment, and not one of GitLab's `[Section]` or `^[Section]` lines.
_RULE = re.compile(r"^[ \t]*(?![#\[^@])((?:\\ |\S)+)", re.MULTILINE)


@reader
def parse(source: Source) -> Iterator[Mention]:
    for rule in _RULE.finditer(source.text):
        yield from globs.glob(source.piece(*rule.span(1)), globs.OWNERS)
