"""The references of a Markdown file, with the bytes that each one takes."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from pyromark import Markdown, Options

from lenses.dead_path import embedded
from lenses.dead_path.reference import ELSEWHERE, Document, Place, references

_PARSER = Markdown(options=Options.ENABLE_FOOTNOTES | Options.ENABLE_TABLES | Options.ENABLE_MATH)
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
_DESTINATION = re.compile(rb"[ \t\v\f]*(?:[\r\n][\s>]*)?(?:<((?:\\.|[^>\\])*)>|(\S*))")
_BRACKETED = re.compile(r"\[([^][]+)\]")
# MkDocs' admonitions and tabs indent their bodies as a list item does, so the parser is shown one.
_ADMONITION = re.compile(r'^( *)(!!! |\?\?\?\+? |=== (?="))(?=\S)', re.MULTILINE)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")

_Span = tuple[int, int]


def parse(data: bytes) -> Document:
    body = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    if front := _FRONT_MATTER.match(data, body):
        body = front.end()
    # The parser wants UTF-8 and counts bytes, so whatever is hidden from it keeps its length.
    text = "\n" * body + _NOT_UTF8.sub("x", data[body:].decode(errors="surrogateescape"))
    if "!!! " in text or "???" in text or '=== "' in text:
        text = _ADMONITION.sub(lambda found: found[1] + "-   x"[: len(found[2])], text)
    with_html, with_directives = embedded.MAY_HAVE_HTML.search(data), embedded.MAY_HAVE_DIRECTIVE.search(data)
    places: list[Place] = []
    spans: dict[str, list[_Span]] = {"HtmlBlock": [], "InlineHtml": [], "CodeBlock": []}
    if with_html or with_directives or _MAY_LINK.search(data):
        places += _links(_noting(_PARSER.events_with_range(text), spans), data)
    if _MAY_DEFINE.search(data):
        places += _definitions(text, data)
    if with_html:
        for start, end in spans["HtmlBlock"] + spans["InlineHtml"]:
            places += embedded.attributes(data, start, end)
    if with_directives:
        places += embedded.directives(data, sorted(spans["HtmlBlock"] + spans["CodeBlock"]))
    places += embedded.includes(data)
    return Document(
        references(places, data),
        page=bool(front and _PAGE_KEY.search(front[0])),
        generated=bool(_GENERATED.search(data, 0, body + 500)),
    )


def _noting(events: Iterable[Any], spans: dict[str, list[_Span]]) -> Iterator[Any]:
    """Passes the events on, and notes where the kinds in `spans` lie. A list of them all could take gigabytes."""
    for event, span in events:
        if type(event) is dict:
            tag = event.get("Start", event)
            if (kind := tag if type(tag) is str else next(iter(tag))) in spans:
                spans[kind].append((span["start"], span["end"]))
        yield event, span


def _links(events: Iterable[Any], data: bytes) -> Iterator[Place]:
    opened: list[dict[str, str]] = []
    label_end = 0
    for event, span in events:
        if type(event) is dict:
            start = event.get("Start")
            if type(start) is dict and (link := start.get("Link") or start.get("Image")):
                opened.append(link)
                label_end = span["start"]
                continue
            if opened and event.get("End") in ("Link", "Image"):
                link = opened.pop()
                if link["link_type"] == "Inline" and (bracket := data.find(b"](", label_end, span["end"])) >= 0:
                    yield from _destination(data, bracket + 2, span["end"] - 1, link["dest_url"])
        label_end = span["end"]


def _definitions(text: str, data: bytes) -> Iterator[Place]:
    labels = Counter(_BRACKETED.findall(text.casefold()))
    for name, definition in _PARSER.reference_definitions(text).items():
        span = definition["span"]
        if label := _LABEL.search(data, span["start"], span["end"]):
            yield from _destination(data, label.end(), span["end"], definition["dest"], labels[name.casefold()] > 1)


def _destination(data: bytes, start: int, end: int, url: str, shown: bool = True) -> Iterator[Place]:
    """The one in these bytes, which comes after white space at most."""
    if not ELSEWHERE.match(url) and (found := _DESTINATION.match(data, start, end)):
        group = found.lastindex or 0
        written = os.fsdecode(found[group])
        yield Place(*found.span(group), written if _NOT_UTF8.search(written) else url, "link", group == 1, shown)
