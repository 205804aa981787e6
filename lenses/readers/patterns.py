"""What the commit's own .gitignore and .gitattributes files say about a path."""

import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from lenses.readers.limits import PastLimit, check_size

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_PATTERNS = 2000  # of one file, that could fit one path
MAX_WILDCARDS = 6  # Each one more multiplies the ways in which a regular expression can fail to match.

_STARS = re.compile(r"(?<=[^/*!])\*{2,}|\*{2,}(?=[^/*])|\*{3,}")
_NOT_LITERAL = re.compile(r"\[.*\]|\[.*|[\\*?!/\s]")


class Patterns:
    def __init__(self, text: Callable[[str], str], folders: Collection[str]) -> None:
        self._folders = folders
        self._text = text
        self._lines: dict[tuple[str, str | None], list[tuple[str, str]]] = {}
        self._known: dict[tuple[str, str | None], bool] = {}

    def ignored(self, path: str) -> bool:
        """As a file or as a folder, since what is not there could be either."""
        folders = [path[: index + 1] for index, char in enumerate(path) if char == "/"]
        return any(self._matches(name, None) for name in (*folders, path, f"{path}/"))

    def marked(self, path: str, attribute: str) -> bool:
        return self._matches(path, attribute)

    def _matches(self, path: str, attribute: str | None) -> bool:
        if (path, attribute) not in self._known:
            self._known[path, attribute] = self._nearest_opinion(path, attribute)
        return self._known[path, attribute]

    def _nearest_opinion(self, path: str, attribute: str | None) -> bool:
        prefixes = [""]
        while (end := path.find("/", len(prefixes[-1]), -1)) > 0 and path[:end] in self._folders:
            prefixes.append(path[: end + 1])
        for prefix in reversed(prefixes):
            below = path[len(prefix) :]
            # Compiling a pattern costs more than all else here, so only those that could match are compiled.
            lines = tuple(line for literal, line in self._read(prefix, attribute) if literal in below)
            if lines and (verdict := _compile(lines).check_file(below).include) is not None:
                return verdict
        return False

    def _read(self, prefix: str, attribute: str | None) -> list[tuple[str, str]]:
        """Each pattern, after a text that every path that it matches must hold."""
        if (prefix, attribute) not in self._lines:
            file = prefix + (".gitattributes" if attribute else ".gitignore")
            check_size(len(text := self._text(file)), what=file)
            lines = text.splitlines()
            lines = list(_setting(attribute, lines)) if attribute else lines
            kept = (line for line in lines if line.strip() and not line.startswith("#"))
            self._lines[prefix, attribute] = [(max(_NOT_LITERAL.split(line), key=len), line) for line in kept]
        return self._lines[prefix, attribute]


def _setting(attribute: str, lines: Iterable[str]) -> Iterator[str]:
    """Lines of .gitattributes as the ignore patterns that match where `attribute` is set."""
    for words in map(str.split, lines):
        if {attribute, f"{attribute}=true"}.intersection(words[1:]):
            yield words[0]
        elif {f"-{attribute}", f"!{attribute}", f"{attribute}=false"}.intersection(words[1:]):
            yield f"!{words[0]}"


@lru_cache(maxsize=1024)
def _compile(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    if len(lines) > MAX_PATTERNS:
        raise PastLimit(f"more than {MAX_PATTERNS:,} patterns of a .gitignore or .gitattributes could fit one path")
    valid = []
    with warnings.catch_warnings(action="ignore"):  # `re` warns of a `[[` in a pattern.
        for line in (_STARS.sub("*", line) for line in lines):
            if line.replace("**", "*").count("*") > MAX_WILDCARDS:
                raise PastLimit(f"a pattern of .gitignore or .gitattributes has more than {MAX_WILDCARDS} wildcards")
            # git passes over a malformed pattern, where pathspec refuses the whole file.
            with suppress(ValueError, re.error):
                GitIgnoreSpec.from_lines([line])
                valid.append(line)
        return GitIgnoreSpec.from_lines(valid)
