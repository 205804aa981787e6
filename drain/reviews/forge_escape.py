"""Escaping text so that a forge shows it and does not act on it.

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


def escape_text(text: str) -> str:
    return _TRIGGER.sub(rf"\g<0>{_BREAK}", "\n".join(text.splitlines()))


def escape_line(text: str, longest: int) -> str:
    """Escape a text as one line, cut to its first `longest` characters."""
    return escape_text(" ".join(text.split())[:longest])


def escape_branch(name: str) -> str:
    """Escape a branch name, which a merge commit's message quotes. `gh-12` is the one trigger that it can spell."""
    return re.sub(r"\b(g[hl])-(?=\d)", r"\1", name)
