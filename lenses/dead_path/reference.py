"""What a document's parser returns: its references to paths, and where each one is written."""

import os
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from lenses.dead_path.paths import resolve
from lenses.readers.limits import check_path

Syntax = Literal[
    "link",  # A Markdown link or image.
    "html",  # An `href`, `src` or `srcset` attribute.
    "url",  # A reStructuredText link.
    "file",  # A file that Sphinx shows or offers for download.
    "include",  # A document that Sphinx includes.
    "page",  # A Sphinx page, in a `:doc:` role or a toctree.
    "book",  # An mdBook include.
    "snippet",  # An MkDocs snippet.
    "tag",  # A Jekyll link tag.
    "ref",  # A Hugo `ref` or `relref`.
]

# A URL with a scheme or a host, or an anchor in the same page.
NOT_A_PATH = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|#.")
_QUERY_OR_FRAGMENT = re.compile(r"[#?]")


class DocReference(Struct, frozen=True, array_like=True):
    """One link, image or include in a document."""

    written: str  # The text of bytes `start` to `end`.
    url: str  # The same, with the document's own escapes undone.
    line: int
    start: int
    end: int
    syntax: Syntax = "link"
    angled: bool = False  # It is written between `<` and `>`.
    shown: bool = True  # False for a Markdown link definition that nothing uses.

    @property
    def is_url(self) -> bool:
        """Whether a browser follows it. A site generator reads the others as plain paths."""
        return self.syntax in ("link", "html", "url")

    @property
    def path(self) -> str:
        """The path that it names: for a URL, decoded and without query or fragment."""
        if not self.is_url:
            return self.url
        return unquote(_strip_query_and_fragment(self.url), errors="surrogateescape")

    @property
    def fragment(self) -> str:
        return unquote(self.url.partition("#")[2])


class Document(Struct, frozen=True, array_like=True):
    """A parsed document. It does not depend on where the file lies, so it can be cached by blob."""

    references: tuple[DocReference, ...] = ()
    page: bool = False  # It is written for a site generator, as its front matter shows.
    generated: bool = False  # A comment at its top says that a program wrote it.


class PathForm(NamedTuple):
    """How the path in a reference is turned into a path from the repository's root."""

    start: str  # The folder that a relative path starts from.
    root: str = ""  # The folder that a leading slash stands for.
    implied_extension: str = ""  # The extension that the reference leaves out.
    must_show_extension: bool = False  # Leaving it out was the fault, so a repair writes it.

    def target(self, path: str) -> str:
        """Return the path from the repository's root that `path` names."""
        if path.startswith("/"):
            return resolve(self.root, path.lstrip("/")) + self.implied_extension
        return resolve(self.start, path) + self.implied_extension


class Destination(NamedTuple):
    """A URL that a parser found in bytes `start` to `end`. It becomes a DocReference if it names a path."""

    start: int
    end: int
    url: str
    syntax: Syntax = "link"
    angled: bool = False
    shown: bool = True

    @classmethod
    def from_match(cls, match: re.Match[bytes], group: int, syntax: Syntax, offset: int = 0) -> "Destination":
        """Return the destination in a group of a match. `offset` is where the searched bytes start in the file."""
        start, end = match.span(group)
        return cls(offset + start, offset + end, os.fsdecode(match[group]), syntax)


def build_references(destinations: Iterable[Destination], data: bytes) -> tuple[DocReference, ...]:
    """Return a reference for each destination that names a path, in the order of the document `data`."""
    references = []
    line = 1
    counted_up_to = 0
    for start, end, url, syntax, angled, shown in sorted(destinations):
        if NOT_A_PATH.match(url):
            continue
        line += data.count(b"\n", counted_up_to, start)
        counted_up_to = start
        check_path(len(_strip_query_and_fragment(url)), line)
        written = os.fsdecode(data[start:end])
        references.append(
            DocReference(written, url, line=line, start=start, end=end, syntax=syntax, angled=angled, shown=shown)
        )
    return tuple(references)


def _strip_query_and_fragment(url: str) -> str:
    return _QUERY_OR_FRAGMENT.split(url, maxsplit=1)[0]
