"""A file's text, and values from it that remember where they were written."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, wraps
from itertools import accumulate
from typing import Any

from lenses.dead_path.configs.mention import Mention, Mentions, Proof
from lenses.readers.limits import check_size

_LITERAL = re.compile(r"(?![-~/])[\w./@+-]+")


class Source:
    def __init__(self, data: bytes) -> None:
        check_size(len(data))
        self.text = data.decode("utf-8-sig", "surrogateescape")
        self._data = data

    def piece(self, start: int, end: int) -> "Text":
        return Text(self.text[start:end], self, start, end)

    def line(self, index: int) -> int:
        return bisect_right(self._line_starts, index)

    def line_text(self, line: int) -> str:
        return self.text[self._line_starts[line - 1] : self._line_starts[line] - 1]

    def byte(self, index: int) -> int:
        if len(self._data) == len(self.text):
            return index
        line = self.line(index) - 1
        return self._byte_starts[line] + len(
            self.text[self._line_starts[line] : index].encode(errors="surrogateescape")
        )

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    @cached_property
    def _byte_starts(self) -> list[int]:
        body = self._data.removeprefix(BOM_UTF8)
        return list(accumulate((len(line) + 1 for line in body.split(b"\n")), initial=len(self._data) - len(body)))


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
        if self.end - self.start == len(self) and self.source.text.startswith(part, self.start + at):
            return self.start + at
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
    """Makes a format's `parse`, which raises BadInput at a malformed file."""

    @wraps(read)
    def parse(data: bytes) -> Mentions:
        return Mentions(tuple(read(Source(data))))

    return parse
