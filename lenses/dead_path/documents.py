"""Which files are documents, and reading no more of them than the answer needs."""

import codecs
import os
import re
from collections.abc import Callable
from contextlib import suppress

from fleet.errors import BadInput
from lenses.dead_path import embedded
from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.reference import ELSEWHERE, Document, Reference, Syntax, join
from lenses.readers.blobs import Unreadable
from lenses.readers.limits import MAX_DOCUMENT_BYTES, MAX_PATH_CHARS, PastLimit, bounded, check_size
from lenses.view import CommitView

_MARKDOWN = (".md", ".mdx", ".markdown", ".mdown", ".mkd")
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DESTINATION = re.compile(rb"\](?:\((?!https?:|#[^)])\s*([^\s)]*)|:(?! ?https?:)\s*(\S*))")
_VALUE = re.compile(rb"""(?:"([^"]*)"|'([^']*)')""")
_PLAIN = re.compile(rf"[^<>&\\()\s]{{1,{MAX_PATH_CHARS}}}")
_MDX_COMMENT = re.compile(rb"\{/\*.*?(?:\*/\}|\Z)", re.DOTALL)

Glance = list[tuple[str, Syntax]] | None


def read(view: CommitView, works: Callable[[str, Reference], bool]) -> dict[str, Document | Unreadable]:
    """The documents that may hold a fault. One is not parsed if all that looks like a link in it `works`."""
    paths = [path for path, file in view.files.items() if path.lower().endswith((*_MARKDOWN, ".rst")) and file.regular]
    paths = [path for path in paths if not is_exempt(path)]
    glances = view.parsed([path for path in paths if parser(path) is not _rst], _glance, list[Glance])
    by_parser: dict[Callable[[bytes], Document], list[str]] = {}
    for path in paths:
        seen = glances.get(path)
        urls = seen[0] if isinstance(seen, list) else None
        if urls is None or not _all_work(view, path, urls, works):
            by_parser.setdefault(parser(path), []).append(path)
    documents: dict[str, Document | Unreadable] = {}
    for parse, group in by_parser.items():
        documents |= view.parsed(group, parse, Document)
    return documents


def _all_work(
    view: CommitView, path: str, urls: list[tuple[str, Syntax]], works: Callable[[str, Reference], bool]
) -> bool:
    """Most links name a file that is there, and need none of the judge's rules."""
    folder = path.rpartition("/")[0]
    unsure = [
        (url, syntax) for url, syntax in urls if syntax != "link" or not view.has(join(folder, url.partition("#")[0]))
    ]
    if not unsure:
        return True
    with suppress(PastLimit), bounded():
        return all(works(path, Reference(url, url, 0, 0, 0, syntax)) for url, syntax in unsure)
    return False


def parser(path: str) -> Callable[[bytes], Document]:
    return {".rst": _rst, ".mdx": _mdx}.get(path[-4:].lower(), _markdown)


def _glance(data: bytes) -> list[Glance]:
    """Every destination that parsing could find, and some that it would not. None where only parsing can tell."""
    if data.startswith(_UTF16) or embedded.MAY_HAVE_DIRECTIVE.search(data):
        return [None]
    urls: set[tuple[str, Syntax]] = {(os.fsdecode(a or b), "link") for a, b in _DESTINATION.findall(data)}
    urls.update((place.url, place.syntax) for place in embedded.includes(data))
    for sign in embedded.MAY_HAVE_HTML.finditer(data):
        if sign.lastindex or not (value := _VALUE.match(data, sign.end())):
            return [None]
        urls.add((os.fsdecode(value[1] or value[2] or b""), "html"))
    local = sorted(url for url in urls if url[0] and not ELSEWHERE.match(url[0]))
    return [local if all(_PLAIN.fullmatch(url) for url, _ in local) else None]


def _require_parsable(data: bytes) -> None:
    if data.startswith(_UTF16):
        raise BadInput("it is UTF-16 text")
    check_size(len(data), MAX_DOCUMENT_BYTES)


def _markdown(data: bytes) -> Document:
    from lenses.dead_path import markdown

    _require_parsable(data)
    return markdown.parse(data)


def _mdx(data: bytes) -> Document:
    """Only a site renders MDX, so it is always a page."""
    document = _markdown(_MDX_COMMENT.sub(lambda found: re.sub(rb"[^\r\n]", b" ", found[0]), data))
    return Document(document.references, True, document.generated)


def _rst(data: bytes) -> Document:
    from lenses.dead_path import rst

    _require_parsable(data)
    return rst.parse(data)
