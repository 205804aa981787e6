"""A reference to a path, whatever kind of file it was written in."""

import posixpath
import re
from urllib.parse import unquote

from msgspec import Struct

_SUFFIX = re.compile(r"[#?]")


class Reference(Struct, frozen=True, array_like=True):
    """`written` is the text of bytes `start` to `end`; `url` is the same with the file's own escapes undone."""

    written: str
    url: str
    line: int
    start: int
    end: int
    angled: bool = False
    shown: bool = True

    @property
    def path(self) -> str:
        return unquote(_SUFFIX.split(self.url, maxsplit=1)[0], errors="surrogateescape")

    @property
    def fragment(self) -> str:
        return unquote(self.url.partition("#")[2])


class Document(Struct, frozen=True, array_like=True):
    """What one blob says, wherever it lies. A `page` has the front matter of a site generator."""

    references: tuple[Reference, ...] = ()
    page: bool = False
    generated: bool = False
    unreadable: str | None = None


def join(folder: str, path: str) -> str:
    """Where `path` leads from `folder`, as a path from the root. It starts with `..` when that is above the root."""
    joined = posixpath.normpath(path.lstrip("/") if path.startswith("/") else posixpath.join(folder, path))
    return "" if joined == "." else joined


def within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")
