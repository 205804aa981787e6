"""A file's text, and values from it that remember where they were written."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any

from fleet.errors import BadInput
from lenses.dead_path.configs.mention import Mention, Mentions, Proof

_LITERAL = re.compile(r"(?![-~/])[\w./@+-]+")


class Source:
    def __init__(self, data: bytes) -> None:
        self.text = data.decode("utf-8-sig", "surrogateescape")
        self._bom = len(BOM_UTF8) if data.startswith(BOM_UTF8) else 0

    def piece(self, start: int, end: int) -> "Text":
        return Text(self.text[start:end], self, start, end)

    def line(self, index: int) -> int:
        return self.text.count("\n", 0, index) + 1

    def byte(self, index: int) -> int:
        return self._bom + len(self.text[:index].encode(errors="surrogateescape"))


class Text(str):
    """A value that was decoded from characters `start` to `end` of its source."""

    source: Source
    start: int
    end: int

    def __new__(cls, value: str, source: Source, start: int, end: int) -> "Text":
        text = super().__new__(cls, value)
        text.source, text.start, text.end = source, start, end
        return text

    def mention(self, proof: Proof, at: int = 0, path: str | None = None, **details: Any) -> Mention:
        """Of `path`, which stands at index `at` of this value. By default, of the whole value."""
        path = str(self) if path is None else path
        index = self._find(at, details.get("spelt") or path)
        line = self.source.line(self.start if index is None else index)
        start = None if index is None else self.source.byte(index)
        return Mention(details.pop("written", path), path, line, start, proof, **details)

    def _find(self, at: int, part: str) -> int | None:
        """Quotes and indentation shift the text, but its nth occurrence stays the nth."""
        here = list(_occurrences(part, self, 0, len(self)))
        there = list(_occurrences(part, self.source.text, self.start, self.end))
        return there[here.index(at)] if at in here and len(here) == len(there) else None


def _occurrences(part: str, text: str, start: int, end: int) -> Iterator[int]:
    while (start := text.find(part, start, end)) >= 0:
        yield start
        start += 1


def is_literal(path: str) -> bool:
    """A relative path with no variable, wildcard or scheme in it."""
    return bool(_LITERAL.fullmatch(path))


def reader(read: Callable[[Source], Iterable[Mention]]) -> Callable[[bytes], Mentions]:
    """Makes a format's `parse`, for which a malformed file is an answer."""

    @wraps(read)
    def parse(data: bytes) -> Mentions:
        try:
            return Mentions(tuple(read(Source(data))))
        except BadInput as error:
            return Mentions(unreadable=str(error))

    return parse
