"""Turns a glob into a mention. A glob is judged by the literal path that it starts with: `src` in `src/**/*.py`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lenses.dead_path.configs.mention import Kind, Mention, Proof
from lenses.dead_path.configs.source import LocatedString


class GlobDialect(NamedTuple):
    """How one family of config formats reads its globs."""

    wildcard: re.Pattern[str]  # Finds the first character that does not stand for itself.
    matches_at_any_depth: bool = False  # A bare name does, as in .gitignore.


# Here `?` and `+` repeat the character before them, and braces are plain.
ACTIONS = GlobDialect(re.compile(r"[*?+\[\\]"))
# As .gitignore, but with no character ranges.
CODEOWNERS = GlobDialect(re.compile(r"[*?\\]"), matches_at_any_depth=True)
GITIGNORE = GlobDialect(re.compile(r"[*?\[\\]"), matches_at_any_depth=True)
MINIMATCH = GlobDialect(re.compile(r"[*?\[{\\]|[+@!]\("))
SHELL = GlobDialect(re.compile(r"[*?\[]"))

_NEGATION_AND_ANCHOR = re.compile(r"!?(?:\./|/)?")
_TEMPLATED = re.compile(r"[$<>%:\n\0]|\{\{")


def glob_mentions(
    glob: LocatedString, dialect: GlobDialect, proof: Proof = Proof.TRACKED_OR_TYPO, kind: Kind = "any"
) -> Iterator[Mention]:
    """Yield a mention of the literal path that `glob` starts with, if it has one."""
    prefix = _NEGATION_AND_ANCHOR.match(glob)
    assert prefix  # The pattern matches the empty string.
    body = glob[prefix.end() :]
    wildcard = dialect.wildcard.search(body)
    path = body[: wildcard.start()].rpartition("/")[0] if wildcard else body.rstrip("/")
    if not path or path.startswith("/") or _TEMPLATED.search(glob):
        return
    is_bare_name = not wildcard and "/" not in prefix[0] and "/" not in path
    pattern = ""
    if dialect.matches_at_any_depth and is_bare_name:
        pattern = rf"(?:^|/){re.escape(path)}(?:/|$)"
    if path != body:
        kind = "folder"
    yield glob.mention(proof, prefix.end(), path, written=str(glob), kind=kind, pattern=pattern)
