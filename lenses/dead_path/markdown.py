"""The links, images and reference definitions of a Markdown file, with the bytes that each one takes."""

import codecs
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyromark import Markdown, Options

from lenses.dead_path.reference import Document, Reference

SUFFIXES = (".md", ".markdown", ".mdown", ".mkd")

_PARSER = Markdown(options=Options.ENABLE_FOOTNOTES | Options.ENABLE_TABLES | Options.ENABLE_MATH)
_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|#.")
_MAY_LINK = re.compile(rb"\]\((?!https?:|#[^)])")
_MAY_DEFINE = re.compile(rb"\]:(?! ?https?:)")
_FRONT_MATTER = re.compile(rb"(---|\+\+\+)[ \t]*\r?\n(?=[\w#\"'-]).*?\n\1[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_PAGE_KEY = re.compile(rb"^(layout|permalink|slug|title|weight|nav_order|sidebar\w*|linkTitle) *[:=]", re.MULTILINE)
_GENERATED = re.compile(
    rb"<!--[^>]{0,200}?(do not (edit|modify) this file|(file|page|document) (is|was) (auto\S*[ -]?)?generated"
    rb"|code generated .{0,80}do not edit|@generated)",
    re.IGNORECASE,
)
_LABEL = re.compile(rb"\[(?:\\.|[^\]\\])*\]:", re.DOTALL)
_DESTINATION = re.compile(rb"[ \t]*(?:[\r\n][\s>]*)?(?:<((?:\\.|[^>\\])*)>|(\S*))")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class _Place(NamedTuple):
    """A destination somewhere in these bytes, after white space at most."""

    start: int
    end: int
    url: str
    shown: bool = True


def parse(data: bytes) -> Document:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return Document(unreadable="it is UTF-16 text")
    body = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    if front := _FRONT_MATTER.match(data, body):
        body = front.end()
    links, definitions = _MAY_LINK.search(data), _MAY_DEFINE.search(data)
    if not links and not definitions:
        return Document()
    # The parser wants UTF-8 and counts bytes, so whatever is hidden from it keeps its length.
    text = "\n" * body + _NOT_UTF8.sub("x", data[body:].decode(errors="surrogateescape"))
    places = [*(_links(text, data) if links else ()), *(_definitions(text, data) if definitions else ())]
    return Document(
        tuple(_references(sorted(places), data)),
        page=bool(front and _PAGE_KEY.search(front[0])),
        generated=bool(_GENERATED.search(data, 0, body + 500)),
    )


def _links(text: str, data: bytes) -> Iterator[_Place]:
    opened: list[dict[str, str]] = []
    label_end = 0
    event: Any
    for event, span in _PARSER.events_with_range(text):
        if type(event) is dict:
            start = event.get("Start")
            if type(start) is dict and (link := start.get("Link") or start.get("Image")):
                opened.append(link)
                label_end = span["start"]
                continue
            if opened and event.get("End") in ("Link", "Image"):
                link = opened.pop()
                if link["link_type"] == "Inline" and (bracket := data.find(b"](", label_end, span["end"])) >= 0:
                    yield _Place(bracket + 2, span["end"] - 1, link["dest_url"])
        label_end = span["end"]


def _definitions(text: str, data: bytes) -> Iterator[_Place]:
    folded = text.casefold()
    for name, definition in _PARSER.reference_definitions(text).items():
        span = definition["span"]
        if not _ELSEWHERE.match(definition["dest"]) and (label := _LABEL.search(data, span["start"], span["end"])):
            yield _Place(label.end(), span["end"], definition["dest"], folded.count(f"[{name.casefold()}]") > 1)


def _references(places: list[_Place], data: bytes) -> Iterator[Reference]:
    line, counted = 1, 0
    for place in places:
        if _ELSEWHERE.match(place.url) or not (found := _DESTINATION.match(data, place.start, place.end)):
            continue
        angled = found[1] is not None
        start, end = found.span(1 if angled else 2)
        line += data.count(b"\n", counted, start)
        counted = start
        written = os.fsdecode(data[start:end])
        url = written if _NOT_UTF8.search(written) else place.url
        yield Reference(written, url, line, start, end, angled, place.shown)
