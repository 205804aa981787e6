"""Counts how often a text spells a path, whatever escapes it uses."""

import re
from html import unescape
from urllib.parse import unquote

_INVISIBLE = re.compile("[\\\\\u00ad\u200b-\u200f\u2060\ufeff]")
_LEADING_DOTS = re.compile(r"^(?:\.{0,2}/)+")


def bare_path(written: str) -> str:
    """Return a written path without its escapes, query, fragment, and leading dots and slashes."""
    path = re.split(r"[#?]", _unescaped(written))[0]
    return _LEADING_DOTS.sub("", path)


def count_spellings(written: str, text: str) -> int:
    """Count the places where the text has this path, alone or as the end of a longer one."""
    path = bare_path(written)
    if not path:
        return 0
    return len(re.findall(rf"(?<![\w.-]){re.escape(path)}(?![\w/-]|\.\w)", _unescaped(text)))


def _unescaped(text: str) -> str:
    return _INVISIBLE.sub("", unquote(unescape(text)))
