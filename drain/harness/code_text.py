"""Source text without its comments, and the literals in it."""

import re
from collections import Counter

_DOUBLE_QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
_SINGLE_QUOTED = r"'(?:[^'\\\n]|\\.)*+'"
_TRIPLE_QUOTED = r'"""(?s:.*?)"""' + r"|'''(?s:.*?)'''"
# The comments that a compiler or a linter reads, such as `//go:build`, are code.
_SLASH_COMMENT = r"(?<![\\:])//(?!go:|/ <reference).*|/\*(?s:.*?)\*/"
_PYTHON = re.compile(
    rf"(?P<comment>#.*|^[ \t]*r?(?:{_TRIPLE_QUOTED})(?=[ \t\r]*$))|{_TRIPLE_QUOTED}|{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}",
    re.MULTILINE,
)
_RUST = re.compile(rf'(?P<comment>{_SLASH_COMMENT})|r(#+)"(?s:.*?)"\2|\'\\?.\'|"(?:[^"\\]|\\(?s:.))*+"')
_OTHERS = re.compile(rf"(?P<comment>{_SLASH_COMMENT})|{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}|`[^`]*+`")
_JOINED_STRINGS = re.compile(r"""(?<=\w)(["']) ?\+ ?\1(?=\w)""")
_LITERAL = re.compile(rf"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}|`[^`\n]*`|(?<![\w.])\d+(?:\.\d+)?(?![\w.])")


def code_of(path: str, text: str) -> str:
    """Return the lines of code, without comments, docstrings and blank lines. `"a" + "b"` becomes `"ab"`."""
    tokens = _OTHERS
    if path.endswith((".py", ".sh")):
        tokens = _PYTHON
    elif path.endswith(".rs"):
        tokens = _RUST
    code = tokens.sub(lambda found: "" if found["comment"] else found[0], text)
    code = _JOINED_STRINGS.sub("", code)
    return "\n".join(line.rstrip() for line in code.split("\n") if line.strip())


def added_lines(old: str, new: str) -> list[str]:
    """Return, in order, the lines that `new` has more often than `old`, however they are indented."""
    gained = Counter(map(str.strip, new.split("\n"))) - Counter(map(str.strip, old.split("\n")))
    return [line for line in new.split("\n") if line.strip() in gained]


def literals_in(code: str) -> set[str]:
    """Return the numbers, and the strings without their quotes."""
    return {literal if literal[0].isdigit() else literal[1:-1] for literal in _LITERAL.findall(code)}
