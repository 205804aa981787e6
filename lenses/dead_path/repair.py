"""What a dead reference meant, when only one answer fits, and how to write that in its place."""

import os
import posixpath
import re
from collections.abc import Sequence
from posixpath import dirname
from typing import NamedTuple
from urllib.parse import quote, unquote

from lenses.dead_path import markdown
from lenses.dead_path.reference import Reference, join, within
from lenses.dead_path.sites import Site
from lenses.history import Fate
from lenses.model import Edit, EditRepair
from lenses.view import View

_SUFFIX = re.compile(r"\\?(?:(?<!&)#|\?)")
_UNSAFE = re.compile(r"""[\x00-\x20\x7f"#%&()*:<>?\[\\\]^`{|}$\udc80-\udcff]""")
_ENCODED_LETTER = re.compile(r"%[89A-Fa-f][0-9A-Fa-f]")
_ANCHORS = re.compile(r"""^ {0,3}#.*|^.+(?=\r?\n[=-]+\r?$)|\b(?:id|name)=["'][^"']+|\{:? ?#[^}]+""", re.MULTILINE)


class Suspect(NamedTuple):
    """A reference that leads nowhere, at each of its places in one file."""

    file: str
    places: Sequence[Reference]
    site: Site | None

    @property
    def target(self) -> str:
        return join(dirname(self.file), self.places[0].path)


class Repairs:
    """Asks history about all suspects at once."""

    def __init__(self, view: View, suspects: Sequence[Suspect]) -> None:
        self._view = view
        files = {suspect.file for suspect in suspects}
        guesses = {path for suspect in suspects for path in (suspect.target, join("", suspect.places[0].path))}
        view.history.load(files | self._absent(guesses))
        self._former = view.history.former_names(files)
        guesses.update(path for suspect in suspects for path in self._before_moving(suspect))
        self._fates = view.history.fates(self._absent(guesses), view.has)

    def once_tracked(self, suspect: Suspect) -> bool:
        return suspect.target in self._fates

    def repair(self, suspect: Suspect) -> EditRepair | None:
        reference = suspect.places[0]
        meant = [path for path in (suspect.target, *self._before_moving(suspect)) if self._fate(path)]
        if not self.once_tracked(suspect) and self._fate(from_root := join("", reference.path)):
            meant.append(from_root)
        fates = [fate for path in meant if (fate := self._fate(path))]
        if len({fate.now for fate in fates}) != 1 or not (answer := fates[0].now):
            return None
        if not all(self._holds_what_was_meant(fate, answer, reference.fragment) for fate in fates):
            return None
        if suspect.site and within(suspect.target, suspect.site.pages) and not within(answer, suspect.site.pages):
            return None
        texts = [_spell(place, suspect.file, answer) for place in suspect.places]
        edits = (Edit(at.start, at.end, os.fsencode(text)) for at, text in zip(suspect.places, texts, strict=True))
        return EditRepair(answer, texts[0], tuple(edits), prose=True)

    def _absent(self, paths: set[str]) -> set[str]:
        return {path for path in paths if not self._view.has(path) and self._view.real(path) is not None}

    def _before_moving(self, suspect: Suspect) -> list[str]:
        return [join(dirname(name), suspect.places[0].path) for name in self._former[suspect.file]]

    def _fate(self, path: str) -> Fate | None:
        return Fate(path) if self._view.has(path) else self._fates.get(path)

    def _holds_what_was_meant(self, fate: Fate, path: str, fragment: str) -> bool:
        """A file that was split looks renamed to its largest part, which may not be the part that was meant."""
        if not fate.rewritten or not fragment or not path.lower().endswith(markdown.SUFFIXES):
            return not fate.split
        return any(_letters(fragment) in _letters(anchor) for anchor in _ANCHORS.findall(self._view.text(path)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _spell(reference: Reference, file: str, answer: str) -> str:
    """`answer` in the style of the reference, with its query and fragment."""
    old = _SUFFIX.split(reference.written, maxsplit=1)[0]
    new = f"/{answer}" if old.startswith("/") else posixpath.relpath(f"/{answer}", f"/{dirname(file)}")
    if old.startswith("./") and not new.startswith("../") and new not in (".", ".."):
        new = f"./{new}"
    if old.endswith("/"):
        new += "/"
    kept = {unquote(re.sub(r"\\([\W_])", r"\1", part), errors="surrogateescape"): part for part in old.split("/")}
    parts = [kept.get(part) or _encode(part, old, reference.angled) for part in new.split("/")]
    return "/".join(parts) + reference.written[len(old) :]


def _encode(name: str, old: str, angled: bool) -> str:
    if _ENCODED_LETTER.search(old):
        return quote(os.fsencode(name))
    plain = " ()" if angled and "%20" not in old else ""
    return _UNSAFE.sub(lambda found: quote(os.fsencode(found[0]), safe=plain), name)
