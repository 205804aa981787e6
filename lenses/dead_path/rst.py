"""The links, images, includes and table of contents of a reStructuredText file."""

import re
from collections.abc import Iterator

from lenses.dead_path.reference import Document, Place, Syntax, references

_DIRECTIVES: dict[bytes, Syntax] = {
    b"image": "file",
    b"figure": "file",
    b"literalinclude": "file",
    b"include": "include",
}

# Any other directive may hold code, or an example of markup.
_PROSE = frozenset(
    b"admonition attention caution danger error hint important note seealso tip warning versionadded versionchanged"
    b" deprecated figure image container topic sidebar table list-table glossary tab tabs tab-set tab-item grid"
    b" grid-item grid-item-card card dropdown toctree".split()
)
_MAY_REFER = re.compile(rb"(?:image|figure|include|toctree)::|:(?:doc|download):`|>`_|\.\. _[^\n]*: +[^\sh]|: h(?!ttp)")
_DIRECTIVE = re.compile(rb"(?:[-*] +)*\.\. +(?:\|[^|]+\| +)?([\w:-]+?)::(?: +(\S.*))?$")
_TARGET = re.compile(rb"\.\. +_[^:]+: +(\S*[^\s_])$")
_LITERAL = re.compile(rb"``.{1,500}?``")
_PARAGRAPH_END = re.compile(rb"\n[ \t\r]*\n")
_LINK = re.compile(rb"`(?:[^`<]{0,300}\s)?<([^\s<>`]*[^\s<>`_])>`_")
_ROLE = re.compile(rb":(doc|download):`(?:[^`<]{0,300}<([^`<>\n]+)>|([^`<>\n]+))`")
_ENTRY = re.compile(rb"(?:.*<([^<>]+)>|([^:].*))$")
_NOT_PAGES = (b"self", b"genindex", b"modindex", b"py-modindex", b"search")
_GENERATED = re.compile(rb"^\.\.\s[^\n]{0,200}(do not (edit|modify)|auto\S*[ -]?generated)", re.I | re.MULTILINE)


def parse(data: bytes) -> Document:
    if not _MAY_REFER.search(data):
        return Document()
    prose = bytearray(b" " * len(data))
    places: list[Place] = []
    for start, line, in_toctree in _lines(data):
        if own := list(_on_line(line, start, in_toctree)):
            places += own
        else:
            prose[start : start + len(line)] = line
    for end in _PARAGRAPH_END.finditer(data):  # The only line ends that are kept: no literal runs past one.
        prose[end.start()] = ord("\n")
    text = _LITERAL.sub(lambda found: b" " * len(found[0]), bytes(prose))
    places += (Place.of(found, 1, "url") for found in _LINK.finditer(text))
    for found in _ROLE.finditer(text):
        if not text.endswith((b"external", b":"), 0, found.start()):
            places.append(Place.of(found, found.lastindex or 0, "page" if found[1] == b"doc" else "file"))
    return Document(references(places, data), generated=bool(_GENERATED.search(data, 0, 500)))


def _lines(data: bytes) -> Iterator[tuple[int, bytes, bool]]:
    """Each stripped line outside code and comments, where it starts, and whether a toctree holds it."""
    offset = 0
    closed: int | None = None
    toctree: int | None = None
    for whole in data.splitlines(keepends=True):
        rest = whole.removeprefix(b"\xef\xbb\xbf")
        line, indent = rest.strip(), len(rest) - len(rest.lstrip())
        start, offset = offset + len(whole) - len(rest) + indent, offset + len(whole)
        if not line or (closed is not None and indent > closed):
            continue
        closed = None
        toctree = toctree if toctree is not None and indent > toctree else None
        if directive := _DIRECTIVE.match(line):
            closed = None if directive[1] in _PROSE else indent
            toctree = indent if directive[1] == b"toctree" else None
            yield start, line, False
        elif line.split()[0] == b".." and not line.startswith((b".. _", b".. [")):
            closed = indent
        else:
            closed = indent if line.endswith(b"::") else None
            yield start, line, toctree is not None


def _on_line(line: bytes, start: int, in_toctree: bool) -> Iterator[Place]:
    if in_toctree:
        if (entry := _ENTRY.match(line)) and entry[entry.lastindex or 0] not in _NOT_PAGES:
            yield Place.of(entry, entry.lastindex or 0, "page", start)
    elif (directive := _DIRECTIVE.match(line)) and directive[1] in _DIRECTIVES and directive[2]:
        yield Place.of(directive, 2, _DIRECTIVES[directive[1]], start)
    elif target := _TARGET.match(line):
        yield Place.of(target, 1, "url", start)
