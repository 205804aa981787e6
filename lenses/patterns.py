"""What the commit's own .gitignore and .gitattributes files say about a path."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from re import error as RegexError
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Patterns:
    def __init__(self, text: Callable[[str], str]) -> None:
        self._text = text
        self._specs: dict[tuple[str, str | None], GitIgnoreSpec | None] = {}

    def ignored(self, path: str) -> bool:
        """As a file or as a folder, since what is not there could be either."""
        folders = [path[: index + 1] for index, char in enumerate(path) if char == "/"]
        return any(self._matches(name, None) for name in (*folders, path, f"{path}/"))

    def marked(self, path: str, attribute: str) -> bool:
        return self._matches(path, attribute)

    def _matches(self, path: str, attribute: str | None) -> bool:
        """The nearest file that has an opinion decides."""
        folder = path.rstrip("/")
        while folder:
            folder = folder.rpartition("/")[0]
            prefix = f"{folder}/" if folder else ""
            spec = self._spec(prefix, attribute)
            if spec and (verdict := spec.check_file(path[len(prefix) :]).include) is not None:
                return verdict
        return False

    def _spec(self, prefix: str, attribute: str | None) -> "GitIgnoreSpec | None":
        if (prefix, attribute) not in self._specs:
            lines = self._text(prefix + (".gitattributes" if attribute else ".gitignore")).splitlines()
            lines = list(_setting(attribute, lines)) if attribute else lines
            self._specs[prefix, attribute] = _compile(lines) if lines else None
        return self._specs[prefix, attribute]


def _setting(attribute: str, lines: Iterable[str]) -> Iterator[str]:
    """Lines of .gitattributes as the ignore patterns that match where `attribute` is set."""
    for words in map(str.split, lines):
        if {attribute, f"{attribute}=true"}.intersection(words[1:]):
            yield words[0]
        elif {f"-{attribute}", f"!{attribute}", f"{attribute}=false"}.intersection(words[1:]):
            yield f"!{words[0]}"


def _compile(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    valid = []
    for line in lines:
        # git passes over a malformed pattern, where pathspec refuses the whole file.
        with suppress(ValueError, RegexError):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
