"""Each format's wildcards. A glob is judged by the literal path that it starts with."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lenses.dead_path.configs.mention import Kind, Mention, Proof
from lenses.dead_path.configs.source import Text


class Dialect(NamedTuple):
    """`special` finds the first character that is not itself. A name that `floats` matches at any depth."""

    special: re.Pattern[str]
    floats: bool = False


# Here `?` and `+` repeat the character before them, and braces are plain.
ACTIONS = Dialect(re.compile(r"[*?+\[\\]"))
# As .gitignore, but with no character ranges.
OWNERS = Dialect(re.compile(r"[*?\\]"), floats=True)
GITIGNORE = Dialect(re.compile(r"[*?\[\\]"), floats=True)
MINIMATCH = Dialect(re.compile(r"[*?\[{\\]|[+@!]\("))
SHELL = Dialect(re.compile(r"[*?\[]"))

_LEAD = re.compile(r"!?(?:\./|/)?")
_TEMPLATED = re.compile(r"[$<>%:\n\0]|\{\{")


def glob(text: Text, dialect: Dialect, proof: Proof = Proof.KNOWN, kind: Kind = "any") -> Iterator[Mention]:
    lead = _LEAD.match(text)
    assert lead
    body = text[lead.end() :]
    wildcard = dialect.special.search(body)
    head = body[: wildcard.start()].rpartition("/")[0] if wildcard else body.rstrip("/")
    if not head or head.startswith("/") or _TEMPLATED.search(text):
        return
    floating = dialect.floats and not wildcard and "/" not in lead[0] + head
    pattern = rf"(?:^|/){re.escape(head)}(?:/|$)" if floating else ""
    kind = "folder" if head != body else kind
    yield text.mention(proof, lead.end(), head, written=str(text), kind=kind, pattern=pattern)
