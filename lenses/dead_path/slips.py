"""Paths that someone may have meant by one that never existed."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from posixpath import basename, commonprefix, dirname, splitext

from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.reference import join, within
from lenses.view import CommitView

_FORGE_PATH = re.compile(r"(?:^|/)(?:blob|tree|raw)/(?:main|master|develop|dev|trunk|HEAD)/(.+)")
_QUOTED = re.compile(r"""(["'])(.*[./].*)\1""")
_CLIMB = re.compile(r"^(\.{0,2}/)+")
_FAMILIES = (
    {"", ".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc"},
    {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"},
    {".yml", ".yaml"},
)
_COMMON = re.compile(
    r"_*(index|readme|main|mod|lib|init|licen[cs]e|copying|notice|changelog|contributing|config|setup|package|logo"
    r"|overview|utils?|types|\w*file|src|docs?|tests?|examples?|api|images?|assets)_*(\.|$)",
    re.IGNORECASE,
)
_DATED = re.compile(r"\d{4}-\d\d-\d\d-.*?(?<=-)")
_ORDERED = re.compile(r"^\d+[-_.]")
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\d+")
_FEWEST_WORDS = 3
_SHORTEST_MISSPELT = 5  # Shorter words that differ by a letter are different words, as language codes are.


class Slips:
    def __init__(self, view: CommitView) -> None:
        self._view = view

    def plain(self, start: str, path: str) -> Iterator[list[str]]:
        """Slips that leave no doubt of a tracked path: quotes, backslashes, a forge's address, case, extension."""
        target = join(start, path)
        name = basename(target)
        if quoted := _QUOTED.fullmatch(path):
            yield [meant for meant in [join(start, quoted[2])] if self._view.has(meant)]
        if "\\" in path:
            yield [meant for meant in [join(start, path.replace("\\", "/"))] if self._view.has(meant)]
        if forge := _FORGE_PATH.search(path):
            yield [meant for meant in [join("", forge[1])] if self._view.has(meant)]
        yield [other for other in self._by_name.get(name.lower(), []) if other.lower() == target.lower()]
        yield [other for other in self._by_folder.get(dirname(target), []) if _is_retyped(name, basename(other))]

    def explanations(self, file: str, start: str, path: str) -> Iterator[list[str]]:
        """For each kind of slip, the likeliest first, all paths that it would explain."""
        target = join(start, path)
        yield from self.plain(start, path)
        if _FORGE_PATH.search(path):
            return
        name, tail = basename(target), _CLIMB.sub("", path).rstrip("/")
        namesakes = self._by_name.get(name.lower(), [])
        siblings = self._by_folder.get(dirname(target), [])
        others = [other for other in namesakes if other != file and basename(other) == name]
        top = "" if start.startswith(".") else start.partition("/")[0]
        telling = not _COMMON.match(name) and "." in name
        if target == "CONTRIBUTING.md":  # A forge looks for it in these folders too.
            yield [other for other in others if dirname(other) in (".github", "docs")]
        if "/" in tail or telling:
            yield [other for other in others if other in {join(folder, tail) for folder in _upwards(start)}]
            yield _own([other for other in others if f"/{other}".endswith(f"/{tail}")], "" if "/" in tail else top)
        near = [other for other in siblings if other != file and _is_near(name, basename(other))]
        yield _own(near + (others if telling else []), "" if near else top)
        yield _own([other for other in others if _is_in_near_folder(target, other)], "")
        if "." not in name:
            yield [other for other in siblings if other != file and splitext(basename(other))[0] == name]
            if "/" in tail:
                pages = (join(folder, f"{tail}.md") for folder in _upwards(start))
                yield [page for page in pages if page != file and page in self._view.files]
        yield [other for other in siblings if other != file and _lacks_a_word(name, basename(other))]

    def heirs(self, target: str) -> list[str]:
        """What now bears the name of `target`: a neighbour but for case and separators, or a folder's index page."""
        name, (stem, extension) = basename(target), splitext(target)
        respelt = [other for other in self._by_folder.get(dirname(target), []) if _is_respelt(name, basename(other))]
        return respelt + [index for index in [f"{stem}/index{extension}"] if extension and index in self._view.files]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in chain(self._view.files, self._view.folders):
            names.setdefault(path.rpartition("/")[2].lower(), []).append(path)
        return names

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path in chain(self._view.files, self._view.folders - {""}):
            folders.setdefault(path.rpartition("/")[0], []).append(path)
        return folders


def _own(paths: list[str], top: str) -> list[str]:
    """A fixture, a vendored copy or a namesake outside `top` can make a name ambiguous, but is never the answer."""
    return paths if any(within(path, top) and not is_exempt(path) for path in paths) else []


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder:
        yield (folder := dirname(folder))


def _is_retyped(name: str, other: str) -> bool:
    (stem, extension), (other_stem, other_extension) = splitext(name.lower()), splitext(other.lower())
    return stem == other_stem and any({extension, other_extension} <= family for family in _FAMILIES)


def _is_near(name: str, other: str) -> bool:
    """The same but for separators, a date or an ordering number in front, or one letter of a long word."""
    if _DATED.match(other) and not name[:1].isdigit() and other.endswith(f"-{name}"):
        return other[11:] == name or any(map(str.isdigit, name))
    if _is_respelt(name, other) or _ORDERED.sub("", other) == name:
        return True
    words, other_words = _words(name), _words(other)
    if len(words) != len(other_words):
        return False
    differing = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and _is_misspelt(*differing[0])


def _words(name: str) -> list[str]:
    return _WORD.findall(name.lower())


def _is_respelt(name: str, other: str) -> bool:
    letters = "".join(_words(name))
    return bool(letters) and letters == "".join(_words(other)) and _NUMBER.findall(name) == _NUMBER.findall(other)


def _lacks_a_word(name: str, other: str) -> bool:
    """Only from the middle of a long name: a word at either end tends to name another subject."""
    (stem, extension), (other_stem, other_extension) = splitext(name), splitext(other)
    words = _words(stem)
    if extension != other_extension or len(words) < _FEWEST_WORDS:
        return False
    more = _words(other_stem)
    return any(more[at].isalpha() and more[:at] + more[at + 1 :] == words for at in range(1, len(more) - 1))


def _is_in_near_folder(target: str, other: str) -> bool:
    """The same path, but that one folder's name is respelt, misspelt or short of a letter."""
    parts, other_parts = target.split("/"), other.split("/")
    if len(parts) != len(other_parts):
        return False
    differing = [pair for pair in zip(parts, other_parts, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    folder, meant = differing[0]
    shortened = (meant[:at] + meant[at + 1 :] for at in range(1, len(meant)))
    return _is_near(folder, meant) or (meant.isalpha() and len(folder) > len("en") and folder in shortened)


def _is_misspelt(word: str, other: str) -> bool:
    if min(len(word), len(other)) < _SHORTEST_MISSPELT or not (word + other).isalpha():
        return False
    head = len(commonprefix([word, other]))
    one, two = word[head:], other[head:]
    changed = one[1:] == two[1:] and len(one) > 1
    swapped = one[:2] == two[1::-1] and one[2:] == two[2:]
    return head > 0 and (one[1:] == two or one == two[1:] or changed or swapped)
