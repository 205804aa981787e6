"""Finds the paths in backticks in a README, or in a guide for contributors."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs.instructions import find_mentions
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, config_parser

_GENERATED_NOTICE = re.compile(r"<!--[^>]{0,200}?(generated|do not (edit|modify))", re.IGNORECASE)
# From here on a README tells of the past.
_HISTORY_HEADING = re.compile(r"^#+ +(change ?log|changes|history|release notes|what's new|migrat|upgrad)", re.I | re.M)
_NOTICE_WITHIN_CHARS = 500
_SLASH_AFTER_BACKTICK = re.compile(r"`[^`/\n]*+/")


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    """Yield only paths with a folder. A bare name in a README is mostly a file of the reader's own project."""
    if not _SLASH_AFTER_BACKTICK.search(source.text):
        return
    if _GENERATED_NOTICE.search(source.text, 0, _NOTICE_WITHIN_CHARS):
        return
    history = _HISTORY_HEADING.search(source.text)
    for mention in find_mentions(source):
        if history and mention.line > source.line_at(history.start()):
            return
        if mention.proof is Proof.TRACKED_WITH_LINE and "/" in mention.path.strip("./"):
            yield mention
