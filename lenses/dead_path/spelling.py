"""Counts how often a text spells a path, whatever escapes it uses."""

import re
from html import unescape
from urllib.parse import unquote

from lenses.dead_path.paths import strip_leading_dots

_INVISIBLE = re.compile("[\\\\\u00ad\u200b-\u200f\u2060\ufeff]")


def bare_path(written: str) -> str:
    """Return a written path without its escapes, query, fragment, and leading dots and slashes."""
    path = re.split(r"[#?]", _unescaped(written))[0]
    return strip_leading_dots(path)


def count_spellings(written: str, text: str) -> int:
    """Count the places where the text has this path, alone or as the end of a longer one."""
    path = bare_path(written)
    if not path:
        return 0
    return len(re.findall(rf"(?<![\w.-]){re.escape(path)}(?![\w/-]|\.\w)", _unescaped(text)))


def _unescaped(text: str) -> str:
    return _INVISIBLE.sub("", unquote(unescape(text)))
