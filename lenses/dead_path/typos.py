"""Finds the tracked paths that someone may have meant by a path that never existed."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from posixpath import basename, dirname, splitext

from lenses.dead_path import similar_names
from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.extensions import MARKDOWN
from lenses.dead_path.paths import is_within, resolve, strip_leading_dots, top_folder
from lenses.view import CommitView

_FORGE_ADDRESS = re.compile(r"(?:^|/)(?:blob|tree|raw)/(?:main|master|develop|dev|trunk|HEAD)/(.+)")
_QUOTED_PATH = re.compile(r"""(["'])(.*[./].*)\1""")
_TITLE = re.compile(r"\s*#+ (.*)")
# So many files have these names that finding one in another folder proves nothing.
_COMMON_NAME = re.compile(
    r"_*(index|readme|main|mod|lib|init|licen[cs]e|copying|notice|changelog|contributing|config|setup|package|logo"
    r"|overview|utils?|types|\w*file|src|docs?|tests?|examples?|api|images?|assets)_*(\.|$)",
    re.IGNORECASE,
)
_FOLDER_PAGE = re.compile(r"_*(index|readme)\.", re.IGNORECASE)


class Typos:
    """Suggests corrections from the files and folders of one commit.

    Corrections come as one list for each kind of typo, the likeliest kind first. A list may be empty.
    """

    def __init__(self, view: CommitView) -> None:
        self._view = view

    def obvious_corrections(self, start: str, path: str) -> Iterator[list[str]]:
        """Yield corrections of typos that leave no doubt: quotes, slashes, a forge's address, case, extension."""
        quoted = _QUOTED_PATH.fullmatch(path)
        if quoted:
            yield self._if_tracked(resolve(start, quoted[2]))
        if "\\" in path:
            yield self._if_tracked(resolve(start, path.replace("\\", "/")))
        forge_address = _FORGE_ADDRESS.search(path)
        if forge_address:
            yield self._if_tracked(resolve("", forge_address[1]))
        target = resolve(start, path)
        if target.startswith("../") and "/" in strip_leading_dots(target):
            yield self._if_tracked(strip_leading_dots(target))
        name = basename(target)
        yield [other for other in self._by_lower_name.get(name.lower(), []) if other.lower() == target.lower()]
        yield [other for other in self._siblings(target) if similar_names.differs_in_extension(name, basename(other))]

    def all_corrections(self, file: str, start: str, path: str) -> Iterator[list[str]]:
        """Yield the corrections of every kind for `path`, which `file` names relative to the folder `start`."""
        yield from self.obvious_corrections(start, path)
        if _FORGE_ADDRESS.search(path):
            return
        target = resolve(start, path)
        name = basename(target)
        tail = strip_leading_dots(path).rstrip("/")
        tail_has_folder = "/" in tail
        name_is_distinctive = "." in name and not _COMMON_NAME.match(name)
        own_top = "" if start.startswith(".") else top_folder(start)
        siblings = [other for other in self._siblings(target) if other != file]
        in_any_case = self._by_lower_name.get(name.lower(), [])
        namesakes = [other for other in in_any_case if other != file and basename(other) == name]

        if target == "CONTRIBUTING.md":  # A forge looks for it in these folders too.
            yield [other for other in namesakes if dirname(other) in (".github", "docs")]

        # The path is right, but starts from the wrong folder: one above, or any other.
        if tail_has_folder or name_is_distinctive:
            from_above = {resolve(folder, tail) for folder in _folder_and_parents(start)}
            yield [other for other in namesakes if other in from_above]
            same_tail = [other for other in namesakes if f"/{other}".endswith(f"/{tail}")]
            yield _if_any_is_own(same_tail, within="" if tail_has_folder else own_top)

        # The name is a little off, or else it is right and the folder is wrong.
        similar = [other for other in siblings if similar_names.is_similar(name, basename(other))]
        elsewhere = namesakes if name_is_distinctive else []
        yield _if_any_is_own(similar + elsewhere, within="" if similar else own_top)

        # A folder was left out.
        if name_is_distinctive and dirname(target):
            yield _if_any_is_own([other for other in namesakes if is_within(other, dirname(target))])

        # A folder's name is a little off.
        yield _if_any_is_own([other for other in namesakes if similar_names.differs_in_one_folder(target, other)])

        # The extension was left out.
        if "." not in name:
            yield [other for other in siblings if splitext(basename(other))[0] == name]
            if tail_has_folder:
                pages = [resolve(folder, f"{tail}.md") for folder in _folder_and_parents(start)]
                yield [page for page in pages if page != file and page in self._view.files]

        yield [other for other in siblings if similar_names.mistypes_md(name, basename(other))]
        yield [other for other in siblings if similar_names.lacks_a_word(name, basename(other))]
        yield [other for other in siblings if similar_names.is_cut_short(name, basename(other))]

        # The page was named by its title, or the link's text has its name.
        if name.endswith(MARKDOWN):
            pages = [other for other in siblings if other.endswith(MARKDOWN) and other in self._view.files]
            yield [page for page in pages if similar_names.is_respelt(splitext(name)[0], self._title(page))]
            texts = re.findall(rf"\[([^\[\]]+)\]\({re.escape(path)}[)#]", self._view.text(file))
            yield [page for page in pages if any(similar_names.is_named_by(text, basename(page)) for text in texts)]

    def find_alike(self, file: str, target: str) -> list[str]:
        """Return the neighbours whose names are only roughly like that of `target`."""
        siblings = [other for other in self._siblings(target) if other != file]
        return [other for other in siblings if similar_names.is_roughly_alike(basename(target), basename(other))]

    def find_above(self, file: str, start: str, path: str) -> list[str]:
        """Return the files of this name in the folders above `start`, unless every folder may have one."""
        name = strip_leading_dots(path)
        if "." not in name or _FOLDER_PAGE.match(name):
            return []
        above = [resolve(folder, name) for folder in _folder_and_parents(start)]
        return [other for other in above if other != file and other in self._view.files]

    def find_successors(self, target: str) -> list[str]:
        """Return what now bears the name of the deleted `target`.

        That is a neighbour that differs only in case and separators, the index page of a folder of that name, or the
        same file and folder one level up or down.
        """
        name = basename(target)
        successors = [other for other in self._siblings(target) if similar_names.is_respelt(name, basename(other))]
        stem, extension = splitext(target)
        index_page = f"{stem}/index{extension}"
        if extension and index_page in self._view.files:
            successors.append(index_page)
        namesakes = self._by_lower_name.get(name.lower(), [])
        return successors or _if_any_is_own([other for other in namesakes if similar_names.is_regrouped(target, other)])

    def _title(self, page: str) -> str:
        """Return the heading that a Markdown page starts with, or nothing."""
        title = _TITLE.match(self._view.text(page))
        return title[1] if title else ""

    def _if_tracked(self, path: str) -> list[str]:
        return [path] if self._view.has(path) else []

    def _siblings(self, path: str) -> list[str]:
        return self._by_folder.get(dirname(path), [])

    @cached_property
    def _by_lower_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in chain(self._view.files, self._view.folders):
            paths.setdefault(path.rpartition("/")[2].lower(), []).append(path)
        return paths

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in chain(self._view.files, self._view.folders - {""}):
            paths.setdefault(path.rpartition("/")[0], []).append(path)
        return paths


def _if_any_is_own(paths: list[str], within: str = "") -> list[str]:
    """Return all of `paths` if one is the project's own and lies in the folder `within`, and otherwise none.

    So a fixture, a vendored copy or a file outside that folder can make a name ambiguous, but is never the answer.
    """
    if any(is_within(path, within) and not is_exempt(path) for path in paths):
        return paths
    return []


def _folder_and_parents(folder: str) -> Iterator[str]:
    yield folder
    while folder:
        folder = dirname(folder)
        yield folder
