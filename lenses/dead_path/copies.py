"""Finds where else a document is read: the README that it was copied or generated from, and pages that include it."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname

from lenses.dead_path.paths import resolve
from lenses.dead_path.spelling import count_spellings
from lenses.view import CommitView

_MIN_LINES = 3  # Shorter documents are alike by chance.
_MIN_SHARE_COPIED = 0.8
_README_SOURCE = re.compile(r"[._-](rmd|qmd|ipynb|org|j2|jinja2?|hbs|ejs|erb|gotmpl|tpl|tmpl|template|in|src)\b", re.I)
_FRONT_PAGE = re.compile(r"(_?index|readme|intro|introduction|home)\.(mdx?|rst)", re.IGNORECASE)
# The includes of mkdocs-include-markdown, Jekyll, VitePress, m2r and MDX.
_INCLUDE = re.compile(
    r"""(?:\{%-?\s*include(?:-markdown|_relative)?|<!--\s*@include:|\.\. mdinclude::|^import \w+ from)"""
    r"""\s*["']?([\w./-]+)""",
    re.MULTILINE,
)


class Copies:
    """Relates the READMEs and front pages of one commit. A file is read only when it is asked about."""

    def __init__(self, view: CommitView) -> None:
        self._view = view
        self._lines_by_file: dict[str, set[str]] = {}
        self._includers_by_file: dict[str, list[str]] = {}

    def find_source(self, file: str, path: str) -> str | None:
        """Return the README from which `file` has its link to `path`, if `file` is a copy or is generated.

        Of two copies the source is the one where the link works, or else the one nearer to the root.
        """
        if not _is_readme(file) and not _FRONT_PAGE.fullmatch(basename(file)):
            return None
        for other in self._readmes:
            if dirname(other) == dirname(file):
                is_template = other != file and _README_SOURCE.search(basename(other))
                if is_template and count_spellings(path, self._view.text(other)):
                    return other
                continue
            levels_deeper = other.count("/") - file.count("/")
            works_there = self._view.has(resolve(dirname(other), path))
            may_be_source = levels_deeper < 0 or (levels_deeper > 0 and works_there)
            if may_be_source and self._is_copy(file, other) and count_spellings(path, self._view.text(other)):
                return other
        return None

    def is_made_from_another(self, file: str) -> bool:
        """Whether `file` is a README with a template beside it, or a copy of one that is nearer to the root."""
        if not _is_readme(file) and not _FRONT_PAGE.fullmatch(basename(file)):
            return False
        beside = [other for other in self._readmes if dirname(other) == dirname(file) and other != file]
        if _is_readme(file) and any(_README_SOURCE.search(basename(other)) for other in beside):
            return True
        return any(self._is_copy(file, other) for other in self._readmes if other.count("/") < file.count("/"))

    def find_includers(self, file: str) -> list[str]:
        """Return the front pages that include the README `file` in a syntax that no parser here reads."""
        if file not in self._includers_by_file:
            self._includers_by_file[file] = list(self._search_includers(file)) if _is_readme(file) else []
        return self._includers_by_file[file]

    def _search_includers(self, file: str) -> Iterator[str]:
        for page, included in self._includes:
            if resolve(dirname(page), included) == file:
                yield page

    @cached_property
    def _includes(self) -> list[tuple[str, str]]:
        """Each front page, with each path that it includes."""
        pages = [path for path in self._view.files if _FRONT_PAGE.fullmatch(basename(path))]
        includes = []
        for page, data in self._view.read(page for page in pages if self._view.files[page].regular):
            if isinstance(data, bytes) and b"readme" in data.lower():
                includes += [(page, path) for path in _INCLUDE.findall(data.decode(errors="replace"))]
        return includes

    @cached_property
    def _readmes(self) -> list[str]:
        return sorted(filter(_is_readme, self._view.files), key=lambda path: path.count("/"))

    def _is_copy(self, file: str, other: str) -> bool:
        lines = self._lines(file)
        return len(lines) >= _MIN_LINES and len(lines & self._lines(other)) >= _MIN_SHARE_COPIED * len(lines)

    def _lines(self, file: str) -> set[str]:
        if file not in self._lines_by_file:
            self._lines_by_file[file] = {line.strip() for line in self._view.text(file).splitlines()} - {""}
        return self._lines_by_file[file]


def _is_readme(file: str) -> bool:
    return basename(file).lower().lstrip("._").startswith("readme")
