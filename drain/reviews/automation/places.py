"""A set of a repository's paths that grows as links and references are followed."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from lenses.view import MAX_SYMLINK_HOPS, CommitView, UnreadableFile

_KEY = re.compile(r"""(?P<indent>[\s-]*)["']?(?P<key>[\w-]+)["']?\s*[:=](?P<value>.*)""")


class Places:
    """Files, folders and globs, which need not exist, and every path that `usual_names` matches.

    Case is ignored, as some file systems ignore it.
    """

    def __init__(self, view: CommitView, usual_names: re.Pattern[str] | None = None) -> None:
        self.view = view
        self._usual_names = usual_names
        self._paths: set[str] = set()
        self._ways: set[str] = set()  # the folders on the way to `_paths`, which a link could replace
        self._globs: set[str] = set()

    def add(self, path: str) -> None:
        """Add a path from the root, and where any link on its way leads. One outside the repository is left out."""
        for _ in range(MAX_SYMLINK_HOPS):
            path = posixpath.normpath(path)
            if path.partition("/")[0] in ("", ".", ".."):
                return
            (self._globs if "*" in path else self._paths).add(path.casefold())
            self._ways.update(_with_parents(path.casefold()))
            link = next((each for each in _with_parents(path) if each in self.view.symlinks), None)
            if not link:
                return
            path = self.view.symlinks[link] + path.removeprefix(link)

    def covers(self, path: str) -> bool:
        """Whether a change at `path` changes one of the places."""
        folded = path.casefold()
        if folded in self._ways or not self._paths.isdisjoint(_with_parents(folded)):
            return True
        if any(fnmatchcase(folded, glob.replace("**/", "*")) for glob in self._globs):
            return True
        return self._usual_names is not None and self._usual_names.fullmatch(folded) is not None

    def follow(self, read: Callable[[str], None]) -> None:
        """Call `read` once for each file among the places, also for those that it adds. Links add their targets."""
        unread = set(self.view.files)
        while True:
            found = sorted(path for path in unread if self.covers(path))
            if not found:
                return
            unread.difference_update(found)
            for path in found:
                if path not in self.view.symlinks:
                    read(path)
                elif self._is_place(path):
                    self.add(path)

    def _is_place(self, path: str) -> bool:
        """Whether a covered path is itself a place, and not only on the way to one."""
        folded = path.casefold()
        return folded not in self._ways or folded in self._paths


def text_of(view: CommitView, path: str) -> str:
    """Return a file's text, or nothing if it is missing or too large."""
    try:
        return view.text(path)
    except UnreadableFile:
        return ""


def lines_under(text: str, keys: Collection[str]) -> Iterator[str]:
    """Yield the value of each of these keys in a YAML or TOML text, and the lines that are nested under it."""
    depth: int | None = None
    for line in text.splitlines():
        content = line.lstrip(" \t-")
        if not content or content.startswith("#"):
            continue
        pair = _KEY.fullmatch(line)
        if depth is not None and len(line) - len(content) > depth:
            yield content
        elif pair and pair["key"] in keys:
            depth = len(pair["indent"])
            yield pair["value"].strip()
        else:
            depth = None


def from_root_and_folder(name: str, folders: Iterable[str]) -> list[str]:
    """Return the paths that a name can mean: from the root, and from each of these folders."""
    relative = name.lstrip("/")
    return [posixpath.join(folder, relative) for folder in ("", *folders)]


def _with_parents(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
