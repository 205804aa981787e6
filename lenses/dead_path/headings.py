"""The headings and anchors of documents, to tell which file now holds the section that a link's fragment meant."""

import re
from functools import cached_property

from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.extensions import MARKDOWN
from lenses.readers.history import PLAIN
from lenses.view import CommitView

_EXTENSIONS_WITH_HEADINGS = (*MARKDOWN, ".rst")
# A `#` heading, an underlined heading, an HTML `id` or `name`, or a `{#id}`.
_ANCHOR = re.compile(
    r"""^ {0,3}#+ (.*)|^(\w.*)\r?\n[=~^-]{3,}\r?$|\b(?:id|name)=["']([^"']+)|\{:? ?#([^}]+)""", re.MULTILINE
)
_FENCED_CODE = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.MULTILINE | re.DOTALL)
_LINK_DESTINATION = re.compile(r"\]\([^)]*\)?")
_DISTINCTIVE_HEADING_WORDS = 5  # A heading this long names one section, whatever became of its text.
_PHRASE_WORDS = 6  # So many words in a row are not the same by chance.
_SECTION_CHARS = 400  # How much of the text under a heading is compared.


def can_have_headings(path: str) -> bool:
    """Whether the file is of a kind whose headings we can read."""
    return path.lower().endswith(_EXTENSIONS_WITH_HEADINGS)


class Headings:
    """Looks up fragments among the headings of one commit's documents."""

    def __init__(self, view: CommitView) -> None:
        self._view = view

    def has_anchor(self, path: str, fragment: str) -> bool:
        """Whether the document at `path` has a heading or an anchor that `fragment` names."""
        if not fragment or not can_have_headings(path):
            return False
        return _anchor_key(fragment) in _sections(self._view.text(path))

    def find_moved_section(self, fragment: str, old_blob: str, linking_file: str) -> str | None:
        """Return the one document that has this heading, with some of the text that it had in `old_blob`.

        A long heading is enough without its text. The answer is never the file that holds the link.
        """
        key = _anchor_key(fragment)
        is_distinctive = len(re.findall(r"[^\W_]+", fragment)) >= _DISTINCTIVE_HEADING_WORDS
        old_phrases = _section_phrases(self._read_blob(old_blob), key)
        if not old_phrases and not is_distinctive:
            return None
        paths = self._paths_by_anchor.get(key, [])
        if not is_distinctive:
            paths = [path for path in paths if old_phrases & _section_phrases(self._view.text(path), key)]
        return paths[0] if len(paths) == 1 and paths[0] != linking_file else None

    def _read_blob(self, blob: str) -> str:
        """Return the text of a blob from history, or nothing if the repository lacks it."""
        if not blob:
            return ""
        data = self._view.git.run("cat-file", "blob", blob, ok=(0, 128), env=PLAIN).stdout
        return data.decode("utf-8-sig", "replace")

    @cached_property
    def _paths_by_anchor(self) -> dict[str, list[str]]:
        files = self._view.files
        paths = [path for path in files if can_have_headings(path) and files[path].regular and not is_exempt(path)]
        paths_by_anchor: dict[str, list[str]] = {}
        for path, keys in self._view.parsed(paths, _anchor_keys, list[str]).items():
            if isinstance(keys, list):
                for key in keys:
                    paths_by_anchor.setdefault(key, []).append(path)
        return paths_by_anchor


def _anchor_keys(data: bytes) -> list[str]:
    """Return the key of each anchor in a document."""
    return list(_sections(data.decode("utf-8-sig", "replace")))


def _sections(text: str) -> dict[str, str]:
    """Return the start of the text that follows each anchor, by the anchor's key."""
    text = _FENCED_CODE.sub("", text)
    sections: dict[str, str] = {}
    for anchor in _ANCHOR.finditer(text):
        title, _, explicit_id = anchor[anchor.lastindex or 0].partition("{#")
        for name in (_LINK_DESTINATION.sub("", title), explicit_id):
            key = _anchor_key(name)
            if key:
                sections.setdefault(key, text[anchor.end() : anchor.end() + _SECTION_CHARS])
    return sections


def _section_phrases(text: str, key: str) -> set[tuple[str, ...]]:
    """Return every run of `_PHRASE_WORDS` words in the section that has this key."""
    section = _sections(text).get(key, "")
    words = re.findall(r"\w+", section)
    return {tuple(words[start : start + _PHRASE_WORDS]) for start in range(len(words) - _PHRASE_WORDS + 1)}


def _anchor_key(name: str) -> str:
    """Return the letters and digits of a heading or a fragment, since every renderer has its own punctuation."""
    return re.sub(r"[\W_]", "", name.lower())
