"""Matching paths against the commit's own .gitignore and .gitattributes files."""

import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from lenses.readers.limits import PastLimit, check_size

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_PATTERNS = 2000  # In one file, counting only those that could match the path in question.
MAX_WILDCARDS = 6  # Each one more multiplies the ways in which a regular expression can fail to match.

_REDUNDANT_STARS = re.compile(r"(?<=[^/*!])\*{2,}|\*{2,}(?=[^/*])|\*{3,}")  # Runs that git reads as a single `*`.
_NOT_LITERAL = re.compile(r"\[.*\]|\[.*|[\\*?!/\s]")


class GitPatterns:
    """The ignore and attribute rules of one commit.

    In its private methods, an `attribute` of None asks .gitignore, and any other asks .gitattributes.
    """

    def __init__(self, read_text: Callable[[str], str], folders: Collection[str]) -> None:
        self._folders = folders
        self._read_text = read_text
        self._patterns_by_folder: dict[tuple[str, str | None], list[tuple[str, str]]] = {}
        self._results: dict[tuple[str, str | None], bool] = {}

    def ignored(self, path: str) -> bool:
        """Whether git would ignore `path` as a file or as a folder. A path that is not there could be either."""
        parents = [path[: index + 1] for index, char in enumerate(path) if char == "/"]
        return any(self._matches(name, None) for name in (*parents, path, f"{path}/"))

    def marked(self, path: str, attribute: str) -> bool:
        """Whether .gitattributes sets `attribute` on `path`."""
        return self._matches(path, attribute)

    def _matches(self, path: str, attribute: str | None) -> bool:
        if (path, attribute) not in self._results:
            self._results[path, attribute] = self._match_nearest_file(path, attribute)
        return self._results[path, attribute]

    def _match_nearest_file(self, path: str, attribute: str | None) -> bool:
        """Ask the pattern files from the path's own folder up to the root. The first that has a match decides."""
        prefixes = [""]
        while (end := path.find("/", len(prefixes[-1]), -1)) > 0 and path[:end] in self._folders:
            prefixes.append(path[: end + 1])
        for prefix in reversed(prefixes):
            relative = path[len(prefix) :]
            # Compiling a pattern costs more than all else here, so only those that could match are compiled.
            candidates = tuple(line for literal, line in self._patterns_in(prefix, attribute) if literal in relative)
            if not candidates:
                continue
            is_match = _compile(candidates).check_file(relative).include
            if is_match is not None:
                return is_match
        return False

    def _patterns_in(self, prefix: str, attribute: str | None) -> list[tuple[str, str]]:
        """Return `(literal, pattern)` for each pattern in a folder's file. Any path that matches holds the literal."""
        if (prefix, attribute) not in self._patterns_by_folder:
            file = prefix + (".gitattributes" if attribute else ".gitignore")
            text = self._read_text(file)
            check_size(len(text), what=file)
            lines = text.splitlines()
            if attribute:
                lines = list(_as_ignore_patterns(attribute, lines))
            patterns = [line for line in lines if line.strip() and not line.startswith("#")]
            self._patterns_by_folder[prefix, attribute] = [(_longest_literal(line), line) for line in patterns]
        return self._patterns_by_folder[prefix, attribute]


def has_too_many_wildcards(pattern: str) -> bool:
    """Whether a glob has so many wildcards that matching it could take exponential time."""
    return pattern.replace("**", "*").count("*") > MAX_WILDCARDS


def _longest_literal(pattern: str) -> str:
    return max(_NOT_LITERAL.split(pattern), key=len)


def _as_ignore_patterns(attribute: str, lines: Iterable[str]) -> Iterator[str]:
    """Turn lines of .gitattributes into ignore patterns that match wherever `attribute` is set."""
    ways_to_set = {attribute, f"{attribute}=true"}
    ways_to_unset = {f"-{attribute}", f"!{attribute}", f"{attribute}=false"}
    for line in lines:
        words = line.split()
        if ways_to_set.intersection(words[1:]):
            yield words[0]
        elif ways_to_unset.intersection(words[1:]):
            yield f"!{words[0]}"


@lru_cache(maxsize=1024)
def _compile(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Slow to import, and many scans never compile a pattern.

    if len(lines) > MAX_PATTERNS:
        raise PastLimit(f"more than {MAX_PATTERNS:,} patterns of a .gitignore or .gitattributes could fit one path")
    valid = []
    with warnings.catch_warnings(action="ignore"):  # `re` warns of a `[[` in a pattern.
        for line in lines:
            pattern = _REDUNDANT_STARS.sub("*", line)
            if has_too_many_wildcards(pattern):
                raise PastLimit(f"a pattern of .gitignore or .gitattributes has more than {MAX_WILDCARDS} wildcards")
            # git passes over a malformed pattern, where pathspec refuses the whole file.
            with suppress(ValueError, re.error):
                GitIgnoreSpec.from_lines([pattern])
                valid.append(pattern)
        return GitIgnoreSpec.from_lines(valid)
