"""Finds the originals of translated pages. A build lays a translation over its original's folder, links and all."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename

from lenses.view import CommitView

_LANGUAGE_CODE = re.compile(
    r"(ar|az|bg|bn|ca|cn|cs|da|de|el|en|es|et|fa|fi|fr|he|hi|hr|hu|id|it|ja|jp|ko|kr|lt|ms|nb|nl|no|pl|pt|ro|ru|sk|sr"
    r"|sv|ta|th|tr|tw|uk|ur|vi|zh)([-_][a-z]{2,4})?",
    re.IGNORECASE,
)
_FOLDERS_OF_LANGUAGES = frozenset({"i18n", "l10n", "locale", "locales", "translations"})
_MAX_WRAPPERS = 2  # Folders between the language and the pages, as in i18n/fr/<plugin>/current/.


class Translations:
    """Pairs the files of one commit that lie in a language's folder with their originals."""

    def __init__(self, view: CommitView) -> None:
        self._view = view

    def find_originals(self, file: str) -> Iterator[str]:
        """Yield the files that `file` may be a translation of: those with the same path below another folder."""
        parts = file.split("/")
        for index, folder in enumerate(parts[:-1]):
            is_among_languages = index > 0 and parts[index - 1] in _FOLDERS_OF_LANGUAGES
            if not is_among_languages and not _LANGUAGE_CODE.fullmatch(folder):
                continue
            language_folder = "/".join(parts[: index + 1]) + "/"
            below = parts[index + 1 :]
            wrapper_counts = range(min(_MAX_WRAPPERS + 1, len(below)))
            endings = tuple("/" + "/".join(below[count:]) for count in wrapper_counts)
            for other in self._files_by_name[parts[-1]]:
                if other.endswith(endings) and not other.startswith(language_folder):
                    yield other

    def is_translated(self, file: str) -> bool:
        """Whether `file` lies in a language's folder."""
        return any(map(_LANGUAGE_CODE.fullmatch, file.split("/")[:-1]))

    def find_fallbacks(self, target: str) -> Iterator[str]:
        """Yield the files that a build may serve for the absent `target`: the same path in another language or none."""
        parts = target.split("/")
        for index, folder in enumerate(parts[:-1]):
            if not _LANGUAGE_CODE.fullmatch(folder):
                continue
            for other in self._files_by_name.get(parts[-1], ()):
                other_parts = other.split("/")
                if len(other_parts) == len(parts) and _LANGUAGE_CODE.fullmatch(other_parts[index]):
                    del other_parts[index]
                if other_parts == parts[:index] + parts[index + 1 :]:
                    yield other

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self._view.files:
            files.setdefault(basename(path), []).append(path)
        return files
