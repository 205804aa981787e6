"""What a phone's keyboard puts in place of the quotes, hyphens, dots and spaces that a shell knows."""

import re

_PUNCTUATION = {
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\uff02", '"'),
    **dict.fromkeys("\u2018\u2019\u201a\u201b\uff07", "'"),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2014\u2015", "--"),
    "\u2026": "...",
}
_ODD_SPACE = re.compile(r"[^\S \t\n]")
_UNSEEN = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_QUOTED_OR_CHARACTER = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\[ -~]|.""", re.DOTALL)
_DASH_OF_LONG_OPTION = re.compile("(?<!\\S)\u2013(?=[a-z]{2})")


def straighten(command: str) -> str:
    """Return the command that was probably meant. Punctuation between straight quotes is text, and stays."""
    spaced = _ODD_SPACE.sub(" ", _UNSEEN.sub("", command))

    def replace(match: re.Match[str]) -> str:
        if _DASH_OF_LONG_OPTION.match(spaced, match.start()):
            return "--"
        return _PUNCTUATION.get(match[0], match[0])

    return _QUOTED_OR_CHARACTER.sub(replace, spaced)
