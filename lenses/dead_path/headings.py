"""The headings and anchors of documents, to tell which file now holds what a link's fragment meant."""

import re
from functools import cached_property

from lenses.dead_path.exempt import is_exempt
from lenses.readers.history import PLAIN
from lenses.view import CommitView

_READABLE = (".md", ".mdx", ".markdown", ".rst")
_ANCHOR = re.compile(
    r"""^ {0,3}#+ (.*)|^(\w.*)\r?\n[=~^-]{3,}\r?$|\b(?:id|name)=["']([^"']+)|\{:? ?#([^}]+)""", re.MULTILINE
)
_FENCED = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.MULTILINE | re.DOTALL)
_TELLING_WORDS = 5  # A heading this long names one section, whatever became of its text.
_TELLING_RUN = 6  # So many words in a row are not the same by chance.


class Headings:
    def __init__(self, view: CommitView) -> None:
        self._view = view

    def can_read(self, path: str) -> bool:
        return path.lower().endswith(_READABLE)

    def holds(self, path: str, fragment: str) -> bool:
        return bool(fragment) and self.can_read(path) and _letters(fragment) in _sections(self._view.text(path))

    def moved(self, fragment: str, old_blob: str, referrer: str) -> str | None:
        """The one document that has this heading, with some of the text that it had in `old_blob`."""
        key = _letters(fragment)
        telling = len(re.findall(r"[^\W_]+", fragment)) >= _TELLING_WORDS
        old = self._view.git.run("cat-file", "blob", old_blob, ok=(0, 128), env=PLAIN).stdout if old_blob else b""
        runs = _runs(_sections(old.decode("utf-8-sig", "replace")).get(key, ""))
        if not runs and not telling:
            return None
        homes = [
            path
            for path in self._homes.get(key, ())
            if telling or runs & _runs(_sections(self._view.text(path)).get(key, ""))
        ]
        return homes[0] if len(homes) == 1 and homes[0] != referrer else None

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        view = self._view
        paths = [path for path, file in view.files.items() if file.regular and self.can_read(path)]
        homes: dict[str, list[str]] = {}
        for path, keys in view.parsed([path for path in paths if not is_exempt(path)], _keys, list[str]).items():
            for key in keys if isinstance(keys, list) else ():
                homes.setdefault(key, []).append(path)
        return homes


def _keys(data: bytes) -> list[str]:
    return list(_sections(data.decode("utf-8-sig", "replace")))


def _sections(text: str) -> dict[str, str]:
    """The text that follows each anchor, by the anchor's letters: every renderer has its own punctuation."""
    text = _FENCED.sub("", text)
    sections: dict[str, str] = {}
    for anchor in _ANCHOR.finditer(text):
        title, _, own_id = anchor[anchor.lastindex or 0].partition("{#")
        for name in filter(None, map(_letters, (re.sub(r"\]\([^)]*\)?", "", title), own_id))):
            sections.setdefault(name, text[anchor.end() : anchor.end() + 400])
    return sections


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return {tuple(words[start : start + _TELLING_RUN]) for start in range(len(words) - _TELLING_RUN + 1)}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
