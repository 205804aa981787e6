"""What the commit's own .gitignore and .gitattributes files say about a path."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NOT_LITERAL = re.compile(r"\[.*\]|[\\*?!/\s[]")


class Patterns:
    def __init__(self, text: Callable[[str], str]) -> None:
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
        folder = path.rstrip("/")
        while folder:
            folder = folder.rpartition("/")[0]
            prefix = f"{folder}/" if folder else ""
            below = path[len(prefix) :]
            # Compiling a pattern costs more than all else here, so only those that could match are compiled.
            lines = tuple(line for literal, line in self._read(prefix, attribute) if literal in below)
            if lines and (verdict := _compile(lines).check_file(below).include) is not None:
                return verdict
        return False

    def _read(self, prefix: str, attribute: str | None) -> list[tuple[str, str]]:
        """Each pattern, after a text that every path that it matches must hold."""
        if (prefix, attribute) not in self._lines:
            lines = self._text(prefix + (".gitattributes" if attribute else ".gitignore")).splitlines()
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

    valid = []
    for line in lines:
        # git passes over a malformed pattern, where pathspec refuses the whole file.
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
