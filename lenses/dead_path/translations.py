"""Translated pages, which a build lays over the original's folder."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename

from lenses.view import CommitView

_LANGUAGE = re.compile(
    r"(ar|az|bg|bn|ca|cn|cs|da|de|el|en|es|et|fa|fi|fr|he|hi|hr|hu|id|it|ja|jp|ko|kr|lt|ms|nb|nl|no|pl|pt|ro|ru|sk|sr"
    r"|sv|ta|th|tr|tw|uk|ur|vi|zh)([-_][a-z]{2,4})?",
    re.IGNORECASE,
)
_HOLDERS = frozenset({"i18n", "l10n", "locale", "locales", "translations"})
_MAX_WRAPPERS = 2  # Folders between the language and the pages, as in i18n/fr/<plugin>/current/.


class Translations:
    def __init__(self, view: CommitView) -> None:
        self._view = view

    def originals(self, file: str) -> Iterator[str]:
        """The files that `file` may be a translation of: the same path below another folder."""
        parts = file.split("/")
        for index, part in enumerate(parts[:-1]):
            if _LANGUAGE.fullmatch(part) or (index and parts[index - 1] in _HOLDERS):
                starts = range(index + 1, min(index + 2 + _MAX_WRAPPERS, len(parts)))
                tails = tuple("/" + "/".join(parts[start:]) for start in starts)
                own = "/".join(parts[: index + 1]) + "/"
                for other in self._by_name[parts[-1]]:
                    if other.endswith(tails) and not other.startswith(own):
                        yield other

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in self._view.files:
            names.setdefault(basename(path), []).append(path)
        return names
