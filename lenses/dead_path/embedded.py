"""Finds the paths that Markdown holds in other languages: HTML, MyST directives, and generators' includes and tags."""

import os
import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Iterator

from lenses.dead_path.reference import Destination

# Each pattern that runs over whole documents starts with one literal character, which `re` finds ten times faster.

# The `=` of an `href` or `src` that is no web URL or anchor, or of any `srcset`. Only a `srcset` sets group 1.
MAY_HAVE_HTML = re.compile(
    rb"""=(?:(?<=(?i:href)=)|(?<=(?i:src)=)|(?<=(?i:href)\s=)|(?<=(?i:src)\s=)|(?<=(?i:srcset)=)())\s*+"""
    rb"""(?(1)|(?!["']?(?:https?:|#)))"""
)
MAY_HAVE_DIRECTIVE = re.compile(rb"\{(?:image|figure|literalinclude|include|toctree|doc)\}")

# Comments and raw text are matched only to step over them. Group 2 holds the attributes of a tag that can link.
_HTML_TAG = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)"
    rb"""|<(?-i:a|A|img|IMG|source|video|audio)(\s(?:[^<>"']|"[^"]*"|'[^']*')*+)>""",
    re.DOTALL | re.IGNORECASE,
)
# The same for a whole page, where scripts and style sheets count too.
_PAGE_TAG = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(style|textarea|template)\b.*?(?:</\1|\Z)"
    rb"""|<(?:a|img|source|video|audio|link|iframe|(?P<script>script))(?P<attributes>\s(?:[^<>"']|"[^"]*"|'[^']*')*+)?>"""
    rb"(?(script).*?(?:</script|\Z))",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(rb"""\s([^\s=]+)\s*=\s*(?:"\s*([^"]*)"|'\s*([^']*)'|([^\s"']+?)(?=\s|/?$))""")
_SRCSET_URL = re.compile(rb"(?:^|,)\s*(\S*[^\s,])(?:\s+[^,]*)?")
_MYST_DIRECTIVE = re.compile(
    rb"(?:```|~~~|:::)\{(image|figure|literalinclude|include)\} +(\S+)[ \t]*\r?$", re.MULTILINE
)
_MYST_TOCTREE = re.compile(rb"(```|~~~|:::)\{toctree\}[^\n]*\n(?:---.*?\n---)?(.*?)(?:\1|\Z)", re.DOTALL)
_TOCTREE_ENTRY = re.compile(rb"^[ \t]*(?:[^:\n][^<\n]*<([^<>\s]+)>|([^:%#\s]\S*))[ \t]*\r?$", re.MULTILINE)
_MYST_DOC_ROLE = re.compile(rb"\{(?<![`}]\{)(?<!`` \{)doc\}`(?:[^`<]{0,300}<([^`<>\s]+)>|([^`<>\s]+))`")
BUILT_IN_PAGES = (b"self", b"genindex", b"modindex", b"py-modindex", b"search")
_MDBOOK_INCLUDE = re.compile(rb"\{(?<!\\\{)\{\s*#(?:include|rustdoc_include|playground) +([^\s:}]+)")
_SNIPPET_MARK = re.compile(rb"8<-.*")
_SNIPPET_LINE = re.compile(
    rb"""^(?:\xef\xbb\xbf)?[ \t>]*-+8<-+ +["']([^"'\n:;]+)(?::(?!//)[^"'\n]*)?["'][ \t]*\r?$""", re.MULTILINE
)
# Group 1: a block whose tags are not expanded. Group 2: the path of Jekyll's `link`. Group 3: that of Hugo's `ref`.
_TEMPLATE_TAG = re.compile(
    rb"\{(?:%-?\s*(raw|comment)\b.*?(?:\{%-?\s*end\1|\Z)"
    rb"|%-?\s*link +([^\s{}%]+)\s*-?%\}"
    rb"""|\{[<%]\s*(?:rel)?ref +"([^"#\s]+)(?:#[^"\n]*)?"\s*[>%]\}\})""",
    re.DOTALL,
)


def find_html_urls(data: bytes, start: int, end: int) -> Iterator[Destination]:
    """Yield the URLs in the `href`, `src` and `srcset` attributes of the HTML in bytes `start` to `end`."""
    for tag in _HTML_TAG.finditer(data, start, end):
        if tag[2]:
            yield from _find_attribute_urls(data, *tag.span(2))


def find_page_urls(data: bytes) -> Iterator[Destination]:
    """Yield the URLs of a whole HTML page: its links, media, scripts and style sheets."""
    for tag in _PAGE_TAG.finditer(data):
        if tag["attributes"]:
            yield from _find_attribute_urls(data, *tag.span("attributes"))


def _find_attribute_urls(data: bytes, start: int, end: int) -> Iterator[Destination]:
    for attribute in _ATTRIBUTE.finditer(data, start, end):
        name = attribute[1].lower()
        value_group = attribute.lastindex or 0
        value = attribute[value_group]
        value_start = attribute.start(value_group)
        if name in (b"href", b"src"):
            yield _html_destination(value_start, value.rstrip())
        elif name == b"srcset":
            for url in _SRCSET_URL.finditer(value):
                yield _html_destination(value_start + url.start(1), url[1])


def find_myst_directives(data: bytes, hidden_spans: list[tuple[int, int]]) -> Iterator[Destination]:
    """Yield the paths of MyST's directives, but for those that begin inside a hidden span.

    The spans must be in order and must not overlap.
    """
    for directive in _MYST_DIRECTIVE.finditer(data):
        if _opens_block(data, directive.start(), hidden_spans):
            yield Destination.from_match(directive, 2, "include" if directive[1] == b"include" else "file")
    for toctree in _MYST_TOCTREE.finditer(data):
        if _opens_block(data, toctree.start(), hidden_spans):
            for entry in _TOCTREE_ENTRY.finditer(data, *toctree.span(2)):
                yield from _page_destination(entry)
    for role in _MYST_DOC_ROLE.finditer(data):
        if not _is_hidden(role.start(), hidden_spans):
            yield from _page_destination(role)


def _page_destination(match: re.Match[bytes]) -> Iterator[Destination]:
    group = match.lastindex or 0
    if match[group] not in BUILT_IN_PAGES:
        yield Destination.from_match(match, group, "page")


def _opens_block(data: bytes, offset: int, hidden_spans: list[tuple[int, int]]) -> bool:
    """Whether the fence at `offset` starts its line, outside the hidden spans."""
    line_start = _line_start(data, offset)
    return not _is_hidden(line_start, hidden_spans) and not data[line_start:offset].removeprefix(BOM_UTF8).strip(
        b" `~:"
    )


def _is_hidden(offset: int, hidden_spans: list[tuple[int, int]]) -> bool:
    spans_before = bisect_left(hidden_spans, (offset, 0))
    return spans_before > 0 and offset < hidden_spans[spans_before - 1][1]


def find_includes_and_tags(data: bytes) -> Iterator[Destination]:
    """Yield the paths of mdBook's includes, Jekyll's and Hugo's link tags, and MkDocs' snippets.

    The generators expand these before they parse, so those in code blocks count.
    """
    for include in _MDBOOK_INCLUDE.finditer(data):
        yield Destination.from_match(include, 1, "book")
    for tag in _TEMPLATE_TAG.finditer(data):
        if tag[2]:
            yield Destination.from_match(tag, 2, "tag")
        elif tag[3]:
            yield Destination.from_match(tag, 3, "ref")
    for mark in _SNIPPET_MARK.finditer(data):
        snippet = _SNIPPET_LINE.match(data, _line_start(data, mark.start()))
        if snippet:
            yield Destination.from_match(snippet, 1, "snippet")


def _line_start(data: bytes, offset: int) -> int:
    return data.rfind(b"\n", 0, offset) + 1


def _html_destination(start: int, value: bytes) -> Destination:
    url = os.fsdecode(value)
    if "&" in url:
        from html import unescape  # It loads a large table of entities, which few URLs need.

        url = unescape(url)
    return Destination(start, start + len(value), url, "html")
