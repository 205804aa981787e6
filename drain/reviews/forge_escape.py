"""Text that a forge shows and does not act on.

Quoting is not enough: titles and commit messages have no markup, and a squash copies a request's body into one.
So each trigger is split by a zero-width space.
"""

import re

_BREAK = "\u200b"
_TRIGGER = re.compile(
    r"""
      @(?=\S)                                     # a person or a team
    | [\#!&%$~](?=[\d"\[\\]) | \#(?=[A-Z]+-\d)    # an issue, a request, or one of GitLab's other things
    | &(?=\#|\w+;)                                # any of these as an HTML entity
    | (?:\b(?i:gh|gl)|[A-Z][A-Z\d_]+)-(?=\d)      # GH-12, or an outside tracker's KEY-12
    | /(?=(?i:issues|pulls?|merge_requests|work_items|discussions|epics)/)
    | \[(?=(?i:skip|ci|no|actions)[ _-]|\w+:\S)   # [skip ci], and GitLab's [issue:12]
    | (?i:skip|authored)(?=-(?i:checks|by):)      # trailers that skip CI or credit a person
    | ^(?i:fixup|squash|amend)(?=!)               # a commit that `rebase --autosquash` folds into another
    | ^[^\S\n]*(?=/)                              # a quick action
    """,
    re.VERBOSE | re.MULTILINE,
)


def text(words: str) -> str:
    return _TRIGGER.sub(rf"\g<0>{_BREAK}", "\n".join(words.splitlines()))


def line(words: str, most: int) -> str:
    return text(" ".join(words.split())[:most])


def branch(name: str) -> str:
    """A merge commit's message quotes the branch, and `gh-12` is the one trigger that its letters can spell."""
    return re.sub(r"\b(g[hl])-(?=\d)", r"\1", name)
