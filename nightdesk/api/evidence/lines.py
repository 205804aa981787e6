"""A file's hunks as lines to read. What the eye would miss, such as a changed line ending, is said or marked."""

import difflib
import re
from typing import Literal, NamedTuple

from msgspec import Struct

LineKind = Literal["added", "removed", "same", "hunk"]

_KINDS: dict[str, LineKind] = {"+": "added", "-": "removed", " ": "same"}
_BLANKS_AT_EITHER_END = re.compile(r"^[ \t]+|[ \t]+(?=\r?$)")
_VISIBLE_BLANKS = str.maketrans({" ": "·", "\t": "→"})
_RETURN = "␍"
_MOST_LINES_COMPARED = 20_000


class Line(Struct):
    """A line of a diff, with its sign."""

    kind: LineKind
    text: str


class ReadableLines(NamedTuple):
    """The lines to show, and a `note` if they differ in line endings or only in white space."""

    lines: list[Line]
    note: str | None = None


def read_lines(hunks: bytes, *, is_exact: bool = True) -> ReadableLines:
    """Return the lines of a file's hunks. They are compared only if they are exact: neither cut nor masked."""
    rows = hunks.decode(errors="backslashreplace").removesuffix("\n").split("\n") if hunks else []
    old = [row[1:] for row in rows if row.startswith(("-", " "))]
    new = [row[1:] for row in rows if row.startswith(("+", " "))]
    legend = f"{_RETURN} marks a line that ends in CRLF" if _has_mixed_endings(rows) else None
    if not (old and new and is_exact):
        return ReadableLines(_as_lines(rows), legend)
    endings = _endings(rows, "-"), _endings(rows, "+")
    change = f", from {endings[0]} to {endings[1]}" if endings in (("LF", "CRLF"), ("CRLF", "LF")) else ""
    old_text = _without_returns(old)
    new_text = _without_returns(new)
    if old == new:
        return ReadableLines(_as_lines(rows), "only the line break at its end changes")
    if old_text == new_text:
        return ReadableLines([], f"only its line endings change{change}")
    if _without_blanks(old) == _without_blanks(new):
        return ReadableLines(_as_lines([_with_visible_blanks(row) for row in rows]), "only white space changes")
    is_rewritten = not any(row.startswith(" ") for row in rows)
    if change and is_rewritten and len(rows) <= _MOST_LINES_COMPARED:
        _, _, *other_changes = difflib.unified_diff(old_text, new_text, lineterm="")
        return ReadableLines(_as_lines(other_changes), f"every line ending changes{change}, and the rest is shown")
    return ReadableLines(_as_lines(rows), legend)


def _as_lines(rows: list[str]) -> list[Line]:
    """Return each row with its kind. A carriage return is marked only where some lines have none."""
    mark = _RETURN if _has_mixed_endings(rows) else ""
    texts = [row.removesuffix("\r") + mark if row.endswith("\r") else row for row in rows]
    return [Line(_KINDS.get(text[:1], "hunk"), text) for text in texts]


def _has_mixed_endings(rows: list[str]) -> bool:
    return _endings(rows, "+", "-", " ") == "mixed"


def _endings(rows: list[str], *signs: str) -> Literal["LF", "CRLF", "mixed", "none"]:
    """Return how the rows with these signs end. A last line with no line break does not count."""
    followers = [*rows[1:], ""]
    ended = [row for row, follower in zip(rows, followers, strict=False) if not follower.startswith("\\")]
    found = {row.endswith("\r") for row in ended if row.startswith(signs)}
    if len(found) != 1:
        return "mixed" if found else "none"
    return "CRLF" if found.pop() else "LF"


def _without_returns(texts: list[str]) -> list[str]:
    return [text.removesuffix("\r") for text in texts]


def _without_blanks(texts: list[str]) -> str:
    return re.sub(r"[ \t\r]", "", "".join(texts))


def _with_visible_blanks(row: str) -> str:
    if not row.startswith(("+", "-")):
        return row
    return row[0] + _BLANKS_AT_EITHER_END.sub(lambda blanks: blanks[0].translate(_VISIBLE_BLANKS), row[1:])
