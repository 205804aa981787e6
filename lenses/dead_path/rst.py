"""Parses a reStructuredText file into its references: links, images, includes and the table of contents."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from lenses.dead_path.embedded import BUILT_IN_PAGES
from lenses.dead_path.reference import Destination, Document, Syntax, build_references

_SYNTAX_OF_DIRECTIVE: dict[bytes, Syntax] = {
    b"image": "file",
    b"figure": "file",
    b"literalinclude": "file",
    b"include": "include",
}

# The body of any other directive may hold code, or an example of markup.
_PROSE_DIRECTIVES = frozenset(
    b"admonition attention caution danger error hint important note seealso tip warning versionadded versionchanged"
    b" deprecated figure image container topic sidebar table list-table glossary tab tabs tab-set tab-item grid"
    b" grid-item grid-item-card card dropdown toctree".split()
)
# Apart, each starts with literal text, which `re` finds much faster.
_SIGNS_OF_A_REFERENCE = (
    re.compile(rb":(?::(?:(?<=image::)|(?<=figure::)|(?<=include::)|(?<=toctree::))|(?:doc|download):`| h(?!ttp))"),
    re.compile(rb">`_"),
    re.compile(rb"\.\. _[^\n]*: +[^\sh]"),
)
# `.. name:: argument`, perhaps in a list or a substitution.
_DIRECTIVE = re.compile(rb"(?:[-*] +)*\.\. +(?:\|[^|]+\| +)?([\w:-]+?)::(?: +(\S.*))?$")
_LINK_TARGET = re.compile(rb"\.\. +_[^:]+: +(\S*[^\s_])$")
_INLINE_LITERAL = re.compile(rb"``.{1,500}?``")
_PARAGRAPH_END = re.compile(rb"\n[ \t\r]*\n")
_INLINE_LINK = re.compile(rb"`(?:[^`<]{0,300}\s)?<([^\s<>`]*[^\s<>`_])>`_")
_ROLE = re.compile(rb":(doc|download):`(?:[^`<]{0,300}<([^`<>\n]+)>|([^`<>\n]+))`")
_TOCTREE_ENTRY = re.compile(rb"(?:.*<([^<>]+)>|([^:].*))$")
_GENERATED_NOTICE = re.compile(
    rb"^\.\.\s[^\n]{0,200}(do not (edit|modify)|auto\S*[ -]?generated)", re.IGNORECASE | re.MULTILINE
)
_NOTICE_WITHIN_BYTES = 500


def parse(data: bytes) -> Document:
    if not any(sign.search(data) for sign in _SIGNS_OF_A_REFERENCE):
        return Document()
    destinations: list[Destination] = []
    # The document with all but its running text blanked, so that offsets stay true.
    prose = bytearray(b" " * len(data))
    for start, line, in_toctree in _markup_lines(data):
        destination = _find_line_destination(line, start, in_toctree)
        if destination:
            destinations.append(destination)
        else:
            prose[start : start + len(line)] = line
    for paragraph_end in _PARAGRAPH_END.finditer(data):  # The only line ends that are kept: no literal runs past one.
        prose[paragraph_end.start()] = ord("\n")
    destinations += _find_inline_destinations(bytes(prose))
    is_generated = bool(_GENERATED_NOTICE.search(data, 0, _NOTICE_WITHIN_BYTES))
    return Document(build_references(destinations, data), generated=is_generated)


def _markup_lines(data: bytes) -> Iterator[tuple[int, bytes, bool]]:
    """Yield each line outside code and comments: its offset, its stripped text, and whether a toctree holds it."""
    next_offset = 0
    skip_deeper_than: int | None = None  # The indent of the line that opened a block of code or a comment.
    toctree_indent: int | None = None
    for raw_line in data.splitlines(keepends=True):
        next_offset += len(raw_line)
        indented = raw_line.removeprefix(BOM_UTF8)
        unindented = indented.lstrip()
        indent = len(indented) - len(unindented)
        line = unindented.rstrip()
        if not line or (skip_deeper_than is not None and indent > skip_deeper_than):
            continue
        if toctree_indent is not None and indent <= toctree_indent:
            toctree_indent = None
        start = next_offset - len(unindented)
        directive = _DIRECTIVE.match(line)
        if directive:
            skip_deeper_than = None if directive[1] in _PROSE_DIRECTIVES else indent
            toctree_indent = indent if directive[1] == b"toctree" else None
            yield start, line, False
        elif line.split()[0] == b".." and not line.startswith((b".. _", b".. [")):  # A comment.
            skip_deeper_than = indent
        else:
            skip_deeper_than = indent if line.endswith(b"::") else None
            yield start, line, toctree_indent is not None


def _find_line_destination(line: bytes, start: int, in_toctree: bool) -> Destination | None:
    """Return the destination of a line that is a toctree's entry, a directive with a path, or a link target."""
    if in_toctree:
        entry = _TOCTREE_ENTRY.match(line)
        if not entry:
            return None
        group = entry.lastindex or 0
        return None if entry[group] in BUILT_IN_PAGES else Destination.from_match(entry, group, "page", start)
    directive = _DIRECTIVE.match(line)
    if directive and directive[1] in _SYNTAX_OF_DIRECTIVE and directive[2]:
        return Destination.from_match(directive, 2, _SYNTAX_OF_DIRECTIVE[directive[1]], start)
    target = _LINK_TARGET.match(line)
    return Destination.from_match(target, 1, "url", start) if target else None


def _find_inline_destinations(prose: bytes) -> Iterator[Destination]:
    """Yield the destinations of the links and the `:doc:` and `:download:` roles in running text."""
    text = _INLINE_LITERAL.sub(lambda literal: b" " * len(literal[0]), prose)
    for link in _INLINE_LINK.finditer(text):
        yield Destination.from_match(link, 1, "url")
    for role in _ROLE.finditer(text):
        is_in_other_project = text.endswith((b"external", b":"), 0, role.start())
        if not is_in_other_project:
            yield Destination.from_match(role, role.lastindex or 0, "page" if role[1] == b"doc" else "file")
