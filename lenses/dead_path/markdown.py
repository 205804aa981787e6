"""Parses a Markdown file into its references, with the bytes that each one takes."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from pyromark import Markdown, Options

from lenses.dead_path import embedded
from lenses.dead_path.reference import NOT_A_PATH, Destination, Document, build_references

_PARSER = Markdown(options=Options.ENABLE_FOOTNOTES | Options.ENABLE_TABLES | Options.ENABLE_MATH)
_MAY_HAVE_INLINE_LINK = re.compile(rb"\]\((?!https?:|#[^)])")
_MAY_HAVE_DEFINITION = re.compile(rb"\]:(?! ?https?:)")
_FRONT_MATTER = re.compile(rb"(---|\+\+\+)[ \t]*\r?\n(?=[\w#\"'-]).*?\n\1[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_SITE_PAGE_KEY = re.compile(
    rb"^(layout|permalink|slug|title|weight|nav_order|sidebar\w*|linkTitle) *[:=]", re.MULTILINE
)
_GENERATED_NOTICE = re.compile(
    rb"<!--[^>]{0,200}?(do not (edit|modify) this file|(file|page|document) (is|was) (auto\S*[ -]?)?generated"
    rb"|code generated .{0,80}do not edit|@generated)",
    re.IGNORECASE,
)
_NOTICE_WITHIN_BYTES = 500
_DEFINITION_LABEL = re.compile(rb"\[(?:\\.|[^\]\\])*\]:", re.DOTALL)
# White space, then a destination: in group 1 if it is between angle brackets, or else in group 2.
_DESTINATION = re.compile(rb"[ \t\v\f]*(?:[\r\n][\s>]*)?(?:<((?:\\.|[^>\\])*)>|(\S*))")
_BRACKETED_TEXT = re.compile(r"\[([^][]+)\]")
_ADMONITION = re.compile(r'^( *)(!!! |\?\?\?\+? |=== (?="))(?=\S)', re.MULTILINE)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_X_FOR_EACH_BYTE = "nightdesk.x_for_each_byte"

_Span = tuple[int, int]


def _x_for_each_byte(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "x" * (error.end - error.start), error.end


codecs.register_error(_X_FOR_EACH_BYTE, _x_for_each_byte)


def parse(data: bytes) -> Document:
    front_matter, body_start = _split_front_matter(data)
    destinations = _find_destinations(_text_for_parser(data, body_start), data)
    return Document(
        build_references(destinations, data),
        page=bool(_SITE_PAGE_KEY.search(front_matter)),
        generated=bool(_GENERATED_NOTICE.search(data, 0, body_start + _NOTICE_WITHIN_BYTES)),
    )


def to_html(data: bytes) -> str:
    _, body_start = _split_front_matter(data)
    return _PARSER.html(_text_for_parser(data, body_start))


def _split_front_matter(data: bytes) -> tuple[bytes, int]:
    """Return the front matter, which may be empty, and where the body starts."""
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    front_matter = _FRONT_MATTER.match(data, start)
    return (front_matter[0], front_matter.end()) if front_matter else (b"", start)


def _text_for_parser(data: bytes, body_start: int) -> str:
    """Return the document as valid UTF-8 without its front matter.

    The parser's offsets count bytes, so whatever is hidden from it keeps its length.
    """
    text = "\n" * body_start + data[body_start:].decode(errors=_X_FOR_EACH_BYTE)
    if "!!! " in text or "???" in text or '=== "' in text:
        text = _ADMONITION.sub(_as_list_item, text)
    return text


def _as_list_item(admonition: re.Match[str]) -> str:
    """Return a list marker as long as that of an MkDocs admonition or tab, which indents its body in the same way."""
    indent, marker = admonition.groups()
    return indent + "-   x"[: len(marker)]


def _find_destinations(text: str, data: bytes) -> list[Destination]:
    """Return every destination in the document. Each pass runs only if a quick search shows that it may find one."""
    may_have_html = embedded.MAY_HAVE_HTML.search(data)
    may_have_directive = embedded.MAY_HAVE_DIRECTIVE.search(data)
    destinations: list[Destination] = []
    spans: dict[str, list[_Span]] = {"HtmlBlock": [], "InlineHtml": [], "CodeBlock": []}
    if may_have_html or may_have_directive or _MAY_HAVE_INLINE_LINK.search(data):
        events = _record_spans(_PARSER.events_with_range(text), spans)
        destinations += _find_inline_links(events, data)
    if _MAY_HAVE_DEFINITION.search(data):
        destinations += _find_definitions(text, data)
    if may_have_html:
        for start, end in spans["HtmlBlock"] + spans["InlineHtml"]:
            destinations += embedded.find_html_urls(data, start, end)
    if may_have_directive:
        destinations += embedded.find_myst_directives(data, sorted(spans["HtmlBlock"] + spans["CodeBlock"]))
    destinations += embedded.find_includes_and_tags(data)
    return destinations


def _record_spans(events: Iterable[Any], spans: dict[str, list[_Span]]) -> Iterator[Any]:
    """Pass the parser's events on, and add to `spans` where the kinds that it lists lie.

    This saves a second pass. The events cannot be kept for one, since a list of them all could take gigabytes.
    """
    for event, span in events:
        if type(event) is dict:
            tag = event.get("Start", event)
            kind = tag if type(tag) is str else next(iter(tag))
            if kind in spans:
                spans[kind].append((span["start"], span["end"]))
        yield event, span


def _find_inline_links(events: Iterable[Any], data: bytes) -> Iterator[Destination]:
    """Yield the destination of each `[label](destination)`, and of each such image.

    The parser gives only the span of the whole link, so the destination is looked for after the label's last event.
    """
    open_links: list[dict[str, str]] = []
    label_end = 0
    for event, span in events:
        if type(event) is dict:
            tag = event.get("Start")
            if type(tag) is dict and ("Link" in tag or "Image" in tag):
                open_links.append(tag.get("Link") or tag["Image"])
                label_end = span["start"]
                continue
            if open_links and event.get("End") in ("Link", "Image"):
                link = open_links.pop()
                bracket = data.find(b"](", label_end, span["end"])
                if link["link_type"] == "Inline" and bracket >= 0:
                    yield from _locate_destination(data, (bracket + 2, span["end"] - 1), link["dest_url"])
        label_end = span["end"]


def _find_definitions(text: str, data: bytes) -> Iterator[Destination]:
    """Yield the destination of each `[label]: destination`."""
    label_counts = Counter(_BRACKETED_TEXT.findall(text.casefold()))
    for name, definition in _PARSER.reference_definitions(text).items():
        span = definition["span"]
        label = _DEFINITION_LABEL.search(data, span["start"], span["end"])
        if label:
            is_used = label_counts[name.casefold()] > 1
            yield from _locate_destination(data, (label.end(), span["end"]), definition["dest"], shown=is_used)


def _locate_destination(data: bytes, span: _Span, url: str, shown: bool = True) -> Iterator[Destination]:
    """Yield the destination that the parser read as `url`, if it names a path. It is the first thing in `span`."""
    if NOT_A_PATH.match(url):
        return
    match = _DESTINATION.match(data, *span)
    if not match:
        return
    group = match.lastindex or 0
    written = os.fsdecode(match[group])
    if _NOT_UTF8.search(written):
        url = written  # The parser was shown an `x` for each such byte.
    yield Destination(*match.span(group), url, syntax="link", angled=group == 1, shown=shown)
