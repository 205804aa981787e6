"""Chooses the documents of a commit, and parses only those that may hold a fault.

Parsing is the costly step. So a Markdown file is first skimmed with regular expressions, and if everything in it that
looks like a link works, it is never parsed.
"""

import codecs
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from fleet.errors import BadInput
from lenses.dead_path import embedded, html_pages
from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.extensions import MARKDOWN
from lenses.dead_path.own_urls import FileUrl, find_file_urls
from lenses.dead_path.paths import resolve
from lenses.dead_path.reference import NOT_A_PATH, DocReference, Document, Syntax
from lenses.readers.blobs import Unreadable
from lenses.readers.limits import MAX_DOCUMENT_BYTES, MAX_PATH_CHARS, PastLimit, bounded, check_size
from lenses.view import CommitView

_DOCUMENT_EXTENSIONS = (*MARKDOWN, ".mdown", ".mkd", ".rst", *html_pages.HTML)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# What follows the `](` of an inline link, or the `]:` of a link definition.
_LINK_DESTINATION = re.compile(rb"\](?:\((?!https?:|#[^)])\s*([^\s)]*)|:(?! ?https?:)\s*(\S*))")
_QUOTED_VALUE = re.compile(rb"""(?:"([^"]*)"|'([^']*)')""")
# A URL with no escapes or brackets, which a parser would read just as it is written.
_PLAIN_URL = re.compile(rf"[^<>&\\()\s]{{1,{MAX_PATH_CHARS}}}")
_MDX_COMMENT = re.compile(rb"\{/\*.*?(?:\*/\}|\Z)", re.DOTALL)

_SkimmedUrls = list[tuple[str, Syntax]]
_DocumentParser = Callable[[bytes], Document]
_WorksCheck = Callable[[str, DocReference], bool]


class _Skim(Struct, frozen=True, array_like=True):
    """What a quick look at a document finds."""

    local_urls: _SkimmedUrls | None
    file_urls: list[FileUrl]


class Suspects(NamedTuple):
    """What may hold a fault, by its document's path."""

    documents: dict[str, Document | Unreadable]
    file_urls: dict[str, list[FileUrl]]


def parse_suspect_documents(view: CommitView, works: _WorksCheck) -> Suspects:
    """Return the documents that may hold a fault, parsed, and every document's URLs of files on a forge.

    `works(file, reference)` says whether a reference that skimming found is surely fine.
    """
    paths = [
        path
        for path, file in view.files.items()
        if path.lower().endswith(_DOCUMENT_EXTENSIONS) and file.regular and not is_exempt(path)
    ]
    skims = view.parsed(paths, _skim_document, _Skim)
    file_urls = {path: skim.file_urls for path, skim in skims.items() if isinstance(skim, _Skim)}
    paths_by_parser: dict[_DocumentParser, list[str]] = {}
    for path in paths:
        skim = skims.get(path)
        urls = skim.local_urls if isinstance(skim, _Skim) and parser_for(path) is not _parse_rst else None
        if urls is None or not _all_work(view, path, urls, works):
            paths_by_parser.setdefault(parser_for(path), []).append(path)
    documents: dict[str, Document | Unreadable] = {}
    for parse, group in paths_by_parser.items():
        documents |= view.parsed(group, parse, Document)
    return Suspects(documents, file_urls)


def parser_for(path: str) -> _DocumentParser:
    """Return the function that parses a document of this name."""
    extension = path[-4:].lower()
    if extension == ".rst":
        return _parse_rst
    if extension == ".mdx":
        return _parse_mdx
    if html_pages.is_html(path):
        return html_pages.parse
    return _parse_markdown


def _all_work(view: CommitView, file: str, urls: _SkimmedUrls, works: _WorksCheck) -> bool:
    """Whether every URL skimmed from `file` works. Most name a file that is there, and need no call of `works`."""
    folder = file.rpartition("/")[0]
    unsure = []
    for url, syntax in urls:
        if syntax != "link" or not view.has(resolve(folder, url.partition("#")[0])):
            unsure.append(DocReference(written=url, url=url, line=0, start=0, end=0, syntax=syntax))
    if not unsure:
        return True
    with suppress(PastLimit), bounded():
        return all(works(file, reference) for reference in unsure)
    return False


def _skim_document(data: bytes) -> _Skim:
    return _Skim(_skim(data), find_file_urls(data))


def _skim(data: bytes) -> _SkimmedUrls | None:
    """Return every URL that parsing could find, and some that it would not; or None where only parsing can tell."""
    if data.startswith(_UTF16_MARKS) or embedded.MAY_HAVE_DIRECTIVE.search(data):
        return None
    urls: set[tuple[str, Syntax]] = {
        (os.fsdecode(inline or defined), "link") for inline, defined in _LINK_DESTINATION.findall(data)
    }
    urls.update((include.url, include.syntax) for include in embedded.find_includes_and_tags(data))
    for attribute in embedded.MAY_HAVE_HTML.finditer(data):
        is_srcset = attribute.lastindex is not None
        value = _QUOTED_VALUE.match(data, attribute.end())
        if is_srcset or not value:
            return None
        urls.add((os.fsdecode(value[1] or value[2] or b""), "html"))
    local_urls = sorted((url, syntax) for url, syntax in urls if url and not NOT_A_PATH.match(url))
    if all(_PLAIN_URL.fullmatch(url) for url, _ in local_urls):
        return local_urls
    return None


def _require_parsable(data: bytes) -> None:
    if data.startswith(_UTF16_MARKS):
        raise BadInput("it is UTF-16 text")
    check_size(len(data), MAX_DOCUMENT_BYTES)


def _parse_markdown(data: bytes) -> Document:
    from lenses.dead_path import markdown  # It loads pyromark, which many scans do not need.

    _require_parsable(data)
    return markdown.parse(data)


def _parse_mdx(data: bytes) -> Document:
    """Parse MDX as Markdown with its comments blanked. Only a site renders MDX, so it is always a page."""
    without_comments = _MDX_COMMENT.sub(lambda comment: re.sub(rb"[^\r\n]", b" ", comment[0]), data)
    document = _parse_markdown(without_comments)
    return Document(document.references, page=True, generated=document.generated)


def _parse_rst(data: bytes) -> Document:
    from lenses.dead_path import rst  # Most repositories have no such file, and are spared compiling its patterns.

    _require_parsable(data)
    return rst.parse(data)
