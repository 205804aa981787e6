"""A config file's text, and strings from it that remember where they were written, so that a repair can edit them."""

import os
import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, wraps
from itertools import accumulate
from typing import Any

from lenses.dead_path.configs.mention import Mention, Mentions, Proof
from lenses.readers.limits import check_size

_LITERAL_PATH = re.compile(r"(?![-~/])[\w./@+-]+")


class ConfigSource:
    """The decoded text of a config file. An index counts its characters, and lines count from 1."""

    def __init__(self, data: bytes) -> None:
        check_size(len(data))
        self.text = data.decode("utf-8-sig", "surrogateescape")
        self._data = data

    def substring(self, start: int, end: int) -> "LocatedString":
        return LocatedString(self.text[start:end], self, start, end)

    def line_at(self, index: int) -> int:
        return bisect_right(self._line_starts, index)

    def line_text(self, line: int) -> str:
        return self.text[self._line_starts[line - 1] : self._line_starts[line] - 1]

    def byte_offset(self, index: int) -> int:
        """Return where the character at `index` starts in the file's bytes."""
        if len(self._data) == len(self.text):
            return index
        line_index = self.line_at(index) - 1
        before_on_line = self.text[self._line_starts[line_index] : index]
        return self._line_byte_offsets[line_index] + len(before_on_line.encode(errors="surrogateescape"))

    @cached_property
    def _line_starts(self) -> list[int]:
        lengths = (len(line) + 1 for line in self.text.split("\n"))
        return list(accumulate(lengths, initial=0))

    @cached_property
    def _line_byte_offsets(self) -> list[int]:
        body = self._data.removeprefix(BOM_UTF8)
        lengths = (len(line) + 1 for line in body.split(b"\n"))
        return list(accumulate(lengths, initial=len(self._data) - len(body)))


class LocatedString(str):
    """A value that was decoded from characters `start` to `end` of its source, quotes and escapes included."""

    source: ConfigSource
    start: int
    end: int

    def __new__(cls, value: str, source: ConfigSource, start: int, end: int) -> "LocatedString":
        string = super().__new__(cls, value)
        string.source = source
        string.start = start
        string.end = end
        return string

    def mention(self, proof: Proof, index: int = 0, path: str | None = None, **fields: Any) -> Mention:
        """Return a mention of `path`, which stands at `index` in this value; by default, of the whole value.

        `fields` are further fields of the Mention.
        """
        if path is None:
            path = str(self)
        written = fields.pop("written", path)
        source_index = self._index_in_source(fields.get("spelt") or path, index)
        if source_index is None:
            line = self.source.line_at(self.start)
            start = None
        else:
            line = self.source.line_at(source_index)
            start = self.source.byte_offset(source_index)
        fields |= {name: _as_file_name(value) for name, value in fields.items() if isinstance(value, str)}
        return Mention(
            written=_as_file_name(written), path=_as_file_name(path), line=line, start=start, proof=proof, **fields
        )

    def _index_in_source(self, part: str, index: int) -> int | None:
        """Return where the `part` at `index` of this value stands in the source, or None if escapes hide that.

        Quotes and indentation shift the text, but its nth occurrence stays the nth.
        """
        is_verbatim = self.end - self.start == len(self)
        if is_verbatim and self.source.text.startswith(part, self.start + index):
            return self.start + index
        in_value = list(_occurrences(part, self, 0, len(self)))
        in_source = list(_occurrences(part, self.source.text, self.start, self.end))
        if index not in in_value or len(in_value) != len(in_source):
            return None
        return in_source[in_value.index(index)]


def _as_file_name(text: str) -> str:
    """Return a config's UTF-8 text as git's paths are decoded, which depends on the locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def _occurrences(part: str, text: str, start: int, end: int) -> Iterator[int]:
    while (start := text.find(part, start, end)) >= 0:
        yield start
        start += 1


def is_literal(path: str) -> bool:
    """Whether `path` is a relative path with no variable, wildcard or scheme in it."""
    return bool(_LITERAL_PATH.fullmatch(path))


def config_parser(find_mentions: Callable[[ConfigSource], Iterable[Mention]]) -> Callable[[bytes], Mentions]:
    """Turn a generator of mentions into a format's `parse`, which takes bytes and raises BadInput at malformed ones."""

    @wraps(find_mentions)  # The cache tells the formats apart by the function's module.
    def parse(data: bytes) -> Mentions:
        return Mentions(tuple(find_mentions(ConfigSource(data))))

    return parse
