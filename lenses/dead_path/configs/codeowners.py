"""Finds the paths in CODEOWNERS, as GitHub and GitLab read it."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention
from lenses.dead_path.configs.source import ConfigSource, config_parser
from lenses.dead_path.web_links import origin_of
from lenses.view import CommitView

# The first word of a line that is not a comment, and not one of GitLab's `[Section]` or `^[Section]` lines.
_RULE_GLOB = re.compile(r"^[ \t]*(?![#\[^@])((?:\\ |\S)+)", re.MULTILINE)


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    for rule in _RULE_GLOB.finditer(source.text):
        glob = source.substring(*rule.span(1))
        yield from globs.glob_mentions(glob, globs.CODEOWNERS)


def matches_on_gitlab(view: CommitView, file: str, mention: Mention) -> bool:
    """Whether GitLab may read this file and find the path. There, one with no leading slash matches at any depth."""
    if mention.written.lstrip("!").startswith("/") or _is_for_github(view, file):
        return False
    return any(f"/{mention.path}/" in f"/{path}/" for path in view.files)


def _is_for_github(view: CommitView, file: str) -> bool:
    if file.startswith((".github/", ".gitlab/")):
        return file.startswith(".github/")
    origin = origin_of(view)
    if origin:
        return "github" in origin.rsplit("/", 1)[0]
    return view.has(".github") and not view.has(".gitlab-ci.yml") and not view.has(".gitlab")
