"""Source text without its comments, and the literals in it."""

import re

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
_LITERAL = re.compile(rf"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}|`[^`\n]*`|(?<![\w.])\d+(?:\.\d+)?(?![\w.])")


def code_of(path: str, text: str) -> str:
    """Return the lines of code, without comments, docstrings and blank lines."""
    tokens = _OTHERS
    if path.endswith((".py", ".sh")):
        tokens = _PYTHON
    elif path.endswith(".rs"):
        tokens = _RUST
    code = tokens.sub(lambda found: "" if found["comment"] else found[0], text)
    return "\n".join(line.rstrip() for line in code.split("\n") if line.strip())


def literals_in(code: str) -> set[str]:
    """Return the numbers, and the strings without their quotes."""
    return {literal if literal[0].isdigit() else literal[1:-1] for literal in _LITERAL.findall(code)}
