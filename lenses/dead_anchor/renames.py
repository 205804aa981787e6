"""Finds the heading that a dead anchor meant: the one that its heading became in history, or one spelt nearly alike."""

import re
from collections import Counter
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

from fleet.errors import BadInput
from lenses.dead_anchor.audience import Audience
from lenses.dead_anchor.judge import AnchorLink
from lenses.dead_anchor.outline import Outline, Section, explicit_id, read_sections, read_titles
from lenses.dead_anchor.slugs import letters_of
from lenses.dead_path.headings import Headings
from lenses.readers.history import PLAIN
from lenses.view import CommitView

MAX_VERSIONS = 200
_SAME_TEXT = 0.6  # The share of their words that two versions of one section have in common.
_WORD_START = 4
_ONE_SLIP = 0.9
_SHORT_WORD = 3


class FormerHeading(NamedTuple):
    """The last version of a page in which an anchor worked."""

    blob: str
    replaced_in: str  # The commit that took the anchor away.
    title_now: str | None  # What its heading is called today, if that can be told.


class PageHistory:
    """The earlier versions of one document."""

    def __init__(self, view: CommitView, path: str) -> None:
        self._view = view
        self._path = path
        self._lines_of = lru_cache(maxsize=2)(self._read_lines)
        self._changed_letters: dict[int, str] = {}
        self._titles: dict[str, list[str]] = {}

    def find_former_heading(self, fragment: str, audience: Audience) -> FormerHeading | None:
        """Return what became of the heading that had this anchor, or None if no version had it."""
        wanted = audience.normalize(fragment)
        for age, blob in enumerate(self._blobs[1:], 1):
            may_be_a_repeat = fragment[-1].isdigit()  # Its line is still there, as that of the first.
            if not may_be_a_repeat and not self._may_have_lost(age, wanted):
                continue
            titles = self._titles_of(blob)
            if wanted in _anchors_of(titles, audience):
                named = [title for title in titles if wanted in _anchors_of([title], audience)]
                title_now = self._follow(named[0], age) if len(named) == 1 else None
                return FormerHeading(blob, self._replaced_in[blob], title_now)
        return None

    def find_new_home(self, link: AnchorLink, former: FormerHeading, headings: Headings) -> str | None:
        """Return the document that the section moved to. One that had it all along, as an original does, is not it."""
        path = headings.find_moved_section(link.fragment, former.blob, link.file)
        if path is None:
            return None
        earlier = self._view.git.run("cat-file", "blob", f"{former.replaced_in}^:{path}", ok=(0, 128), env=PLAIN).stdout
        had_it = link.audience.normalize(link.fragment) in _anchors_of(read_titles(earlier), link.audience)
        return None if had_it else path

    def _follow(self, title: str, age: int) -> str | None:
        """Return today's title of the heading that had `title` so many versions ago."""
        for newer in reversed(range(age)):
            if not self._may_have_lost(newer + 1, title) or title in self._titles_of(self._blobs[newer]):
                continue
            old = read_sections(self._read(self._blobs[newer + 1]))
            new = read_sections(self._read(self._blobs[newer]))
            successor = _find_successor(title, old, new)
            if successor is None:
                return None
            title = successor
        return title

    def _may_have_lost(self, age: int, name: str) -> bool:
        """Whether the change to the version of this age touched a line with the longest word of `name`.

        Most did not, and this is much quicker than rendering the version.
        """
        if age not in self._changed_letters:
            changed = self._lines_of(age - 1) ^ self._lines_of(age)
            self._changed_letters[age] = letters_of(b" ".join(changed).decode(errors="replace"))
        words = re.findall(r"[^\W_]+", name)
        # A slug joins words that markup keeps apart in the source, so only their starts are looked for.
        return not words or letters_of(max(words, key=len))[:_WORD_START] in self._changed_letters[age]

    @cached_property
    def _blobs(self) -> list[str]:
        """The page's versions, from today's backwards."""
        return [self._view.files[self._path].oid, *self._replaced_in]

    @cached_property
    def _replaced_in(self) -> dict[str, str]:
        return self._view.history.former_blobs(self._path, MAX_VERSIONS)

    def _titles_of(self, blob: str) -> list[str]:
        if blob not in self._titles:
            try:
                self._titles[blob] = read_titles(self._read(blob))
            except BadInput:
                self._titles[blob] = []
        return self._titles[blob]

    def _read_lines(self, age: int) -> set[bytes]:
        return set(self._read(self._blobs[age]).split(b"\n"))

    def _read(self, blob: str) -> bytes:
        data = self._view.read_blob(blob)
        return data if isinstance(data, bytes) else b""


def find_respelt(fragment: str, titles: list[str], *, allow_slip: bool) -> str | None:
    """Return the one title that differs from the fragment only in case and punctuation, or else by one letter."""
    wanted = letters_of(fragment)
    if not wanted:
        return None
    alike = [title for title in titles if letters_of(title.partition("{")[0]) == wanted]
    if allow_slip and not alike:
        alike = [title for title in titles if _is_one_slip(wanted, letters_of(title))]
        alike = [title for title in alike if _short_words(title) == _short_words(fragment)]
    return alike[0] if len(alike) == 1 else None


def _short_words(name: str) -> list[str]:
    """Return the words in which one letter makes another word, as in "Option A", "v2" or "on"."""
    words = re.split(r"[\s_-]+", name)
    return [word for word in map(letters_of, words) if 0 < len(word) <= _SHORT_WORD]


def _is_one_slip(wanted: str, title: str) -> bool:
    if abs(len(wanted) - len(title)) > 1 or list(filter(str.isdigit, wanted)) != list(filter(str.isdigit, title)):
        return False
    matcher = SequenceMatcher(None, wanted, title)
    matched = sum(block.size for block in matcher.get_matching_blocks())
    return matched >= max(len(wanted), len(title)) - 1 and matcher.ratio() >= _ONE_SLIP


def _anchors_of(titles: list[str], audience: Audience) -> set[str]:
    ids = list(filter(None, map(explicit_id, titles)))
    return audience.anchors(Outline(titles, ids, links=[]))


def _find_successor(title: str, old: list[Section], new: list[Section]) -> str | None:
    """Return the new heading that stands over the text that `title` stood over."""
    old_titles = [section.title for section in old]
    if old_titles.count(title) != 1:
        return None
    old_words = _words_under(old, old_titles.index(title))
    successors = [
        section.title
        for index, section in enumerate(new)
        if section.title not in old_titles and _share_in_common(old_words, _words_under(new, index)) >= _SAME_TEXT
    ]
    return successors[0] if len(successors) == 1 else None


def _words_under(sections: list[Section], index: int) -> list[str]:
    """Return a section's words. One that opens with a subsection has the words of that."""
    section = sections[index]
    following = sections[index + 1 : index + 2]
    if not section.words and following and following[0].level > section.level:
        return following[0].title.split() + following[0].words
    return section.words


def _share_in_common(old: list[str], new: list[str]) -> float:
    common = Counter(old) & Counter(new)
    return common.total() / max(len(old), len(new), 1)
