"""Escaping text so that a forge shows it and does not act on it.

Quoting is not enough: titles and commit messages have no markup, and a squash copies a request's body into one.
So each trigger is split by a zero-width space. A scoped package's name is there to be copied, so it gets backticks
instead, after which no forge looks for a mention.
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
_NAME = r"(?:[\w.-]+/)*@[a-z0-9][\w.-]*/[\w./-]*\w(?:@[\w.^-]*\w)?"
_PACKAGE = re.compile(rf"(?<![^\s(\[\"',])(?:`({_NAME})`|({_NAME}))(?![\w@`])", re.ASCII)
_UNDOES_BACKTICKS = re.compile(r"[`\\$]|<[A-Za-z/!?]")


def escape_text(text: str) -> str:
    text = "\n".join(text.splitlines())
    if _UNDOES_BACKTICKS.search(_PACKAGE.sub("", text)):
        return _TRIGGER.sub(rf"\g<0>{_BREAK}", text)
    quoted = _PACKAGE.sub(r"`\1\2`", text)
    parts = _TRIGGER.sub(rf"\g<0>{_BREAK}", quoted).split("`")
    parts[1::2] = [name.replace(f"@{_BREAK}", "@") for name in parts[1::2]]
    return "`".join(parts)


def escape_line(text: str, longest: int) -> str:
    """Escape a text as one line, cut to its first `longest` characters."""
    return escape_text(" ".join(text.split())[:longest])


def escape_branch(name: str) -> str:
    """Escape a branch name, which a merge commit's message quotes. `gh-12` is the one trigger that it can spell."""
    return re.sub(r"\b(g[hl])-(?=\d)", r"\1", name)
