"""What Markdown holds in other languages: HTML attributes, MyST directives, and site generators' includes and tags."""

import os
import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Iterator

from lenses.dead_path.reference import Place

# Each pattern that runs over whole documents starts with one literal character, which `re` finds ten times faster.
MAY_HAVE_HTML = re.compile(
    rb"""=(?:(?<=(?i:href)=)|(?<=(?i:src)=)|(?<=(?i:href)\s=)|(?<=(?i:src)\s=)|(?<=(?i:srcset)=)())\s*+"""
    rb"""(?(1)|(?!["']?(?:https?:|#)))"""
)

_HTML = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)"
    rb"""|<(?-i:a|A|img|IMG|source|video|audio)(\s(?:[^<>"']|"[^"]*"|'[^']*')*+)>""",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(rb"""\s([^\s=]+)\s*=\s*(?:"\s*([^"]*)"|'\s*([^']*)'|([^\s"']+?)(?=\s|/?$))""")
_CANDIDATE = re.compile(rb"(?:^|,)\s*(\S*[^\s,])(?:\s+[^,]*)?")
_DIRECTIVE = re.compile(rb"(?:```|~~~|:::)\{(image|figure|literalinclude|include)\} +(\S+)[ \t]*\r?$", re.MULTILINE)
_BOOK = re.compile(rb"\{(?<!\\\{)\{\s*#(?:include|rustdoc_include|playground) +([^\s:}]+)")
_SNIPPET = re.compile(
    rb"""^(?:\xef\xbb\xbf)?[ \t>]*-+8<-+ +["']([^"'\n:;]+)(?::(?!//)[^"'\n]*)?["'][ \t]*\r?$""", re.MULTILINE
)
_TAG = re.compile(
    rb"\{(?:%-?\s*(raw|comment)\b.*?(?:\{%-?\s*end\1|\Z)"
    rb"|%-?\s*link +([^\s{}%]+)\s*-?%\}"
    rb"""|\{[<%]\s*(?:rel)?ref +"([^"#\s]+)(?:#[^"\n]*)?"\s*[>%]\}\})""",
    re.DOTALL,
)
_SCISSORS = re.compile(rb"8<-.*")
MAY_HAVE_DIRECTIVE = re.compile(rb"\{(?:image|figure|literalinclude|include)\}")


def attributes(data: bytes, start: int, end: int) -> Iterator[Place]:
    """The `href`, `src` and `srcset` of the HTML in these bytes."""
    for tag in _HTML.finditer(data, start, end):
        for found in _ATTRIBUTE.finditer(data, *tag.span(2)) if tag[2] else ():
            name, group = found[1].lower(), found.lastindex or 0
            if name in (b"href", b"src"):
                yield _unescaped(found.start(group), found[group].rstrip())
            elif name == b"srcset":
                for candidate in _CANDIDATE.finditer(found[group]):
                    yield _unescaped(found.start(group) + candidate.start(1), candidate[1])


def directives(data: bytes, hidden: list[tuple[int, int]]) -> Iterator[Place]:
    """MyST's directives, but for those that begin inside a `hidden` span. Those are in order, and apart."""
    for found in _DIRECTIVE.finditer(data):
        line = data.rfind(b"\n", 0, found.start()) + 1
        before = bisect_left(hidden, (line, 0))
        is_hidden = before and line < hidden[before - 1][1]
        if not is_hidden and not data[line : found.start()].removeprefix(BOM_UTF8).strip(b" `~:"):
            yield Place.of(found, 2, "include" if found[1] == b"include" else "file")


def includes(data: bytes) -> Iterator[Place]:
    """The generators expand these before they parse, so those in code blocks count."""
    yield from (Place.of(found, 1, "book") for found in _BOOK.finditer(data))
    for tag in _TAG.finditer(data):
        if not tag[1]:
            yield Place.of(tag, 2, "tag") if tag[2] else Place.of(tag, 3, "ref")
    for line in (data.rfind(b"\n", 0, sign.start()) + 1 for sign in _SCISSORS.finditer(data)):
        if found := _SNIPPET.match(data, line):
            yield Place.of(found, 1, "snippet")


def _unescaped(start: int, value: bytes) -> Place:
    url = os.fsdecode(value)
    if "&" in url:
        from html import unescape

        url = unescape(url)
    return Place(start, start + len(value), url, "html")
