"""A reference to a path, whatever kind of file it was written in."""

import os
import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from lenses.readers.limits import check_path

# A Markdown link; an HTML attribute; a reStructuredText link; Sphinx's files, includes and pages; mdBook's
# includes; MkDocs' snippets; Jekyll's link tags; Hugo's `ref` and `relref`.
Syntax = Literal["link", "html", "url", "file", "include", "page", "book", "snippet", "tag", "ref"]

ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|#.")
_SUFFIX = re.compile(r"[#?]")


class Reference(Struct, frozen=True, array_like=True):
    """`written` is the text of bytes `start` to `end`; `url` is the same with the file's own escapes undone."""

    written: str
    url: str
    line: int
    start: int
    end: int
    syntax: Syntax = "link"
    angled: bool = False
    shown: bool = True

    @property
    def is_url(self) -> bool:
        return self.syntax in ("link", "html", "url")

    @property
    def path(self) -> str:
        if not self.is_url:
            return self.url
        return unquote(_SUFFIX.split(self.url, maxsplit=1)[0], errors="surrogateescape")

    @property
    def fragment(self) -> str:
        return unquote(self.url.partition("#")[2])


class Document(Struct, frozen=True, array_like=True):
    """What one blob says, wherever it lies. A `page` has the front matter of a site generator."""

    references: tuple[Reference, ...] = ()
    page: bool = False
    generated: bool = False


class Form(NamedTuple):
    """How a path is read: from the folder `start`, or from `root` after a slash, with the extension `implied`.

    `shows_extension`: leaving that out was the fault.
    """

    start: str
    root: str = ""
    implied: str = ""
    shows_extension: bool = False

    def target(self, path: str) -> str:
        return (join(self.root, path.lstrip("/")) if path.startswith("/") else join(self.start, path)) + self.implied


class Place(NamedTuple):
    """The bytes that a parser found a destination in."""

    start: int
    end: int
    url: str
    syntax: Syntax = "link"
    angled: bool = False
    shown: bool = True

    @classmethod
    def of(cls, found: re.Match[bytes], group: int, syntax: Syntax, offset: int = 0) -> "Place":
        return cls(offset + found.start(group), offset + found.end(group), os.fsdecode(found[group]), syntax)


def references(places: Iterable[Place], data: bytes) -> tuple[Reference, ...]:
    """Those places that do not lead to another host, in order."""
    found = []
    line, counted = 1, 0
    for start, end, url, syntax, angled, shown in sorted(places):
        if not ELSEWHERE.match(url):
            line += data.count(b"\n", counted, start)
            counted = start
            check_path(len(_SUFFIX.split(url, maxsplit=1)[0]), line)
            found.append(Reference(os.fsdecode(data[start:end]), url, line, start, end, syntax, angled, shown))
    return tuple(found)


@lru_cache(maxsize=1 << 14)
def join(folder: str, path: str) -> str:
    """Where `path` leads from `folder`, as a path from the root. It starts with `..` when that is above the root."""
    joined = posixpath.normpath(path.lstrip("/") if path.startswith("/") else posixpath.join(folder, path))
    return "" if joined == "." else joined


def within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")
