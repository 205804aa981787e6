"""An entry's file: YAML front matter, then prose.

A write replaces only the keys that changed, so unknown keys, comments and the owner's spelling all stay.
"""

import hashlib
import re
from typing import Any, NamedTuple

import msgspec
import yaml

from fleet import files
from fleet.errors import BadInput
from fleet.typed_yaml import Document, field_name
from gate.body import Body
from gate.entry import FORMAT, Entry, Front

MAX_BYTES = 4 << 20
_LAYOUT = re.compile(r"\s*?^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_KEYS = Front.__struct_encode_fields__
_LINE = re.compile(r".*?[\n\x85\u2028\u2029]")  # as YAML counts them
_ALWAYS = {"state": "pending", "format": FORMAT}


class _Version(msgspec.Struct):
    format: int = FORMAT


class _Dumper(yaml.CSafeDumper):
    """Line breaks are escaped: written raw, some of them are read back as others."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


class _Chunk(NamedTuple):
    """Lines of front matter. `remark` is the comment that ends the last of them."""

    text: str
    remark: str = ""


class Page:
    """An entry with its prose."""

    def __init__(self, entry: Entry, body: Body, front: str = "") -> None:
        self.entry = entry
        self.body = body
        self._front = front
        self._stored = _values(entry) if front else {}
        self.count()

    @classmethod
    def parse(cls, id: str, data: bytes, source: str) -> "Page":
        text = files.decode(data, source)
        layout = _LAYOUT.match(text)
        if not layout:
            raise BadInput(f"{source}:1: an entry starts with YAML front matter between two `---` lines")
        document = Document(layout[1], source, text.count("\n", 0, layout.start(1)) + 1)
        if (version := document.read(_Version).format) > FORMAT:
            raise document.error(["format"], f"format {version} is newer than {FORMAT}; upgrade nightdesk")
        entry = Entry(id=id, **msgspec.structs.asdict(document.read(Front)))
        if entry.state == "review" and not entry.review:
            raise document.error(["state"], "only the desk puts work in review, when you `finish` it; write pending")
        try:
            entry.tidy()
        except ValueError as error:
            raise document.error([], str(error)) from None
        return cls(entry, Body(text[layout.end() :]), layout[1])

    @property
    def proposal_is_stale(self) -> bool:
        return self.entry.proposed_on not in (None, digest(self.body.facts.encode()))

    def count(self) -> None:
        """Work out what the attempt lines add up to. An outage or an interruption uses up no night."""
        spent = [a.night for a in self.body.counted if a.outcome not in ("outage", "interrupted")]
        self.entry.tried = spent[-1] if spent else None
        self.entry.fruitless = self.body.nights("fruitless") if spent else 0

    def render(self) -> bytes:
        values = _values(self.entry)
        self._front = _rewrite(self._front, self._stored, values)
        self._stored = values
        return f"---\n{self._front}---\n{str(self.body).rstrip()}\n".encode(errors="backslashreplace")


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=12).hexdigest()


def _values(entry: Entry) -> dict[str, Any]:
    values = _ALWAYS | msgspec.to_builtins(entry)
    return {key: values[key] for key in _KEYS if key in values}


def _rewrite(front: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    chunks = _chunks(front)
    for key in _KEYS:
        remark = chunks[key].remark if key in chunks else ""
        if key not in new:
            if key in old:
                chunks[key] = _Chunk(remark and f"{remark.lstrip()}\n")
        elif key not in chunks or new[key] != old.get(key):
            chunks[key] = _Chunk(f"{_dump({key: new[key]})}{remark}\n")
    return "".join(chunk.text for chunk in chunks.values())


def _chunks(front: str) -> dict[str, _Chunk]:
    """The text of each top-level key, and between them the comments, in the order written."""
    root = yaml.compose(front, yaml.CBaseLoader)
    if not isinstance(root, yaml.MappingNode):
        return {}
    if root.flow_style or root.value[0][0].start_mark.column or _has_alias(front):
        return _spelled_out(root)
    lines = _LINE.findall(front)
    starts = [key.start_mark.line for key, _ in root.value]
    chunks = {"#": _Chunk("".join(lines[: starts[0]]))}
    for (key, value), start, stop in zip(root.value, starts, [*starts[1:], len(lines)], strict=True):
        line, column = _end_of(value)
        end = min(line + bool(column), stop)
        remark = lines[line][column:].rstrip() if column and line < stop else ""
        chunks[field_name(key.value)] = _Chunk("".join(lines[start:end]), remark and f"  {remark.lstrip()}")
        chunks[f"#{start}"] = _Chunk("".join(lines[end:stop]))
    return chunks


def _end_of(node: yaml.Node) -> tuple[int, int]:
    """A block collection's own end lies past the comments that follow it, so take that of its last value."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return node.end_mark.line, node.end_mark.column


def _has_alias(front: str) -> bool:
    return "*" in front and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(front, yaml.CBaseLoader))


def _spelled_out(root: yaml.Node) -> dict[str, _Chunk]:
    """For front matter whose keys do not each have lines of their own, or that share values through aliases."""
    chunks = {}
    for index, (key, value) in enumerate(root.value):
        text = yaml.serialize(yaml.MappingNode(root.tag, [(key, value)]), Dumper=yaml.BaseDumper, allow_unicode=True)
        chunks[field_name(key.value)] = _Chunk(re.sub(r"(?<=[&*])id(?=\d{3})", f"key{index}-", text))
    return chunks


def _dump(values: dict[str, Any]) -> str:
    text: str = yaml.dump(values, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=-1)
    return text.removesuffix("\n")
