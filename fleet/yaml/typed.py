"""YAML read through a schema.

YAML's own typing makes 1410 of `23:30` and false of `no`. Here every scalar stays text until the field that it
fills says what it is, and every error carries its line.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, datetime
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

import msgspec
import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from fleet.errors import BadInput, suggest

T = TypeVar("T")

MAX_DEPTH = 50
MAX_VALUES = 1_000_000
MAX_CHARACTERS = 50_000_000  # of all values, once aliases are expanded
SPARE_VALUES, VALUES_PER_CHARACTER = 10_000, 10  # so that a small text is also a quick one, whatever its aliases
UNSPLIT = msgspec.Meta(extra={"unsplit": True})  # for a list of arguments, which no rule could cut from one line
_HARMLESS_DEPTH = 5000  # Each level takes one of five signs, and the C stack holds four times as many levels.
_SENTENCES_AND_COMMANDS = {"title", "facts", "why", "note", "reason", "verify", "check", "setup"}
_NULLS = {"", "~", "null", "Null", "NULL"}
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NAMES: dict[object, str] = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"
_QUOTE_BANG = "put quotes around a value that starts with !"


class _Versioned(msgspec.Struct):
    format: int = 0


class YamlDocument:
    """One YAML text. `first_line` is where it starts in `source`, for front matter.

    A `foreign` text is another program's, whose tags are not ours to question.
    """

    def __init__(self, text: str, source: str, first_line: int = 1, *, foreign: bool = False) -> None:
        self.source = source
        self._first_line = first_line
        self._text = text
        self._most_values = min(MAX_VALUES, SPARE_VALUES + VALUES_PER_CHARACTER * len(text))
        self._values = self._characters = 0
        try:
            self._screen(text, foreign=foreign)
            self.root: Node | None = yaml.compose(text, yaml.CBaseLoader)
        except (yaml.YAMLError, UnicodeError) as error:
            from fleet.yaml.hints import explain

            line, message = explain(error, text)  # A recent libyaml looks ahead, and meets its own limit first.
            raise self._error_at(line, _TOO_DEEP if "nesting depth" in message else message) from None

    def read(self, schema: type[T]) -> T:
        if self.root is None:
            raise BadInput(f"{self.source}: it is empty")
        self._values = self._characters = 0
        return cast(T, self._convert(self.root, schema, ""))

    def require_format(self, known: int) -> None:
        """Comes before `read`, since a newer format may have keys and values that are errors in this one."""
        if (version := self.read(_Versioned).format) > known:
            raise self.error(["format"], f"{version} is newer than this release's {known}; upgrade nightdesk")

    def keys(self) -> set[str]:
        """The top-level ones, by their `field_name`."""
        self._values = self._characters = 0
        return {field_name(key.value) for key, _ in self._pairs(self._mapping(cast(Node, self.root), ""), field_name)}

    def places(self) -> list[str]:
        """`file:line` of each item, where the text is a list."""
        items: list[Any] = self.root.value if isinstance(self.root, SequenceNode) else [self.root]
        return [f"{self.source}:{item.start_mark.line + self._first_line}" for item in items]

    def error(self, path: Sequence[str | int], message: str) -> BadInput:
        """An error about the value at `path`, for rules that the schema cannot state."""
        node = cast(Node, self.root)
        self._values = self._characters = 0
        for step in path:
            if isinstance(node, SequenceNode) and isinstance(step, int):
                node = node.value[step]
            elif isinstance(node, MappingNode):
                named = (v for k, v in self._pairs(node, str) if step in (k.value, field_name(k.value)))
                node = next(named, node)
        return self._error(node, ".".join(step for step in path if isinstance(step, str)), message)

    def choose(self, path: Sequence[str | int], typed: str, choices: Sequence[str]) -> str:
        """Return the choice that was typed at `path`, for a key whose choices the schema does not list."""
        choice = _matching_choice(typed, choices)
        if choice not in choices:
            raise self.error(path, _unknown_value(typed, choices))
        return choice

    def _screen(self, text: str, *, foreign: bool) -> None:
        """libyaml builds every node at once, and by recursion in C, where a deep text overflows the stack.

        It also drops a bare `!`. Most texts are too short and plain for any of that, and are parsed only once.
        """
        bangs = not foreign and "!" in text
        shallow = sum(map(text.count, "[{-?:")) <= (_HARMLESS_DEPTH if foreign else MAX_DEPTH)
        if shallow and not bangs and len(text) < MAX_VALUES // 2:
            return
        depth = values = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            if isinstance(event, yaml.NodeEvent):
                values += 1
                depth += isinstance(event, yaml.CollectionStartEvent)
                line = event.start_mark.line if event.start_mark else 0
                if depth > MAX_DEPTH:
                    raise self._error_at(line, _TOO_DEEP)
                if values > MAX_VALUES:
                    raise self._error_at(line, f"past the limit of {MAX_VALUES:,} keys and values")
                if bangs and isinstance(event, yaml.ScalarEvent) and event.tag == "!":
                    raise self._error_at(line, _QUOTE_BANG)
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1

    def _convert(self, node: Node, schema: Any, where: str) -> Any:
        self._spend(node)
        schema, bare, origin = _unwrap(schema)
        if isinstance(bare, type) and issubclass(bare, msgspec.Struct):
            return self._struct(node, bare, where)
        if origin is list:
            if get_args(bare) == (str,) and isinstance(node, ScalarNode):
                return self._unbracketed(node, schema, where)
            items = node.value if isinstance(node, SequenceNode) else [node]
            return [self._convert(item, get_args(bare)[0], where) for item in items]
        if origin is dict:
            key_type, value_type = get_args(bare)
            return {
                self._scalar(key, key_type, where): self._convert(value, value_type, _join(where, key.value))
                for key, value in self._pairs(self._mapping(node, where), str)
            }
        return self._scalar(node, schema, where)

    def _unbracketed(self, node: ScalarNode, schema: Any, where: str) -> list[str]:
        text: str = self._scalar(node, str, where)
        unsplit = UNSPLIT in getattr(schema, "__metadata__", ())
        if unsplit and len(text.split(maxsplit=1)) > 1:
            raise self._error(node, where, "no shell splits this line; list its words, as in [sh, -c, 'make test']")
        if node.style or unsplit:
            return [text]
        comma = ", " if "://" in text else ","  # A URL may list its recipients.
        self._values += text.count(comma)
        self._check_size(node)
        return [item.strip() for item in text.split(comma) if item.strip()]

    def _struct(self, node: Node, schema: type[msgspec.Struct], where: str) -> msgspec.Struct:
        fields = _fields(schema)
        values: dict[str, Any] = {}
        shorthand = getattr(schema, "shorthand", None)
        if shorthand and isinstance(node, ScalarNode) and not _is_null(node):
            return schema(**{shorthand: self._convert(node, fields[shorthand].type, where)})
        for key, value in self._pairs(self._mapping(node, where), field_name):
            field = fields.get(field_name(key.value))
            if field is None and schema.__struct_config__.forbid_unknown_fields:
                typed = key.value[:60]
                raise self._error(key, where, f"unknown key {typed!r}; {suggest(typed, list(fields))}")
            if field is not None and _is_null(value) and field.required and _unwrap(field.type)[2] is list:
                values[field.name] = []
            elif field is not None and not _is_null(value):
                values[field.name] = self._convert(value, field.type, _join(where, field.encode_name))
        for name, field in fields.items():
            if field.required and field.name not in values:
                raise self._error(node, where, f"{name!r} is missing")
        try:
            return schema(**values)
        except ValueError as error:
            raise self._error(node, where, str(error)) from None

    def _scalar(self, node: Node, schema: Any, where: str) -> Any:
        schema, bare, origin = _unwrap(schema)
        if not isinstance(node, ScalarNode):
            advice = "quote a value that starts with [ or {, or holds ': '"
            raise self._error(node, where, f"expected {_expected(schema)}; {advice}")
        if node.tag.startswith("!"):
            raise self._error(node, where, _QUOTE_BANG)
        value: Any = node.value
        if bare is str and not node.style and self._text.startswith(" #", node.end_mark.index):
            value += self._no_comment(node, where)
        if schema is str:
            return value
        if origin is Literal:
            value = _matching_choice(value, get_args(bare))
        elif bare is bool:
            value = _TRUTHS.get(value.lower(), value)
        elif bare is int and value.lstrip("+").isdecimal():
            value = value.lstrip("+0") or "0"
        elif bare is datetime:
            with suppress(ValueError, OverflowError):  # A date, or a time without its zone, is a local one.
                value = value if (typed := datetime.fromisoformat(value)).tzinfo else typed.astimezone()
        try:
            value = msgspec.convert(value, schema, strict=False)
        except msgspec.ValidationError:
            if origin is Literal:
                problem = _unknown_value(value, get_args(bare))
            else:
                problem = f"expected {_expected(schema)}, not {node.value[:60]!r}"
            raise self._error(node, where, problem) from None
        if bare is datetime and not MINYEAR < value.year < MAXYEAR:  # In another zone it may be off the calendar.
            raise self._error(node, where, f"the year {value.year} is too far off")
        return value

    def _no_comment(self, node: ScalarNode, where: str) -> str:
        """What YAML cuts from `Fix bug #12`. A shell drops a real comment itself, and in a sentence it does no harm."""
        if where.rpartition(".")[2] not in _SENTENCES_AND_COMMANDS:
            return ""
        rest = re.compile(r"(?m) #[^\s#].*?(?=[ \t]+#\s|  #|[ \t]*$)").match(self._text, node.end_mark.index)
        return rest[0] if rest else ""

    def _mapping(self, node: Node, where: str) -> MappingNode:
        if not isinstance(node, MappingNode):
            raise self._error(node, where, "expected `key: value` lines, with a space after each colon")
        return node

    def _pairs(
        self, node: MappingNode, name: Callable[[str], str], depth: int = 0
    ) -> Iterator[tuple[ScalarNode, Node]]:
        """A mapping's pairs, with those that `<<` merges in. Keys of one `name` are the same key."""
        own: dict[str, tuple[ScalarNode, Node]] = {}
        for key, value in node.value:
            self._spend(key)
            if not isinstance(key, ScalarNode):
                raise self._error(key, "", "a key must be plain text; quote a value that starts with {")
            if first := own.get(name(key.value)):
                line = first[0].start_mark.line + self._first_line
                raise self._error(key, "", f"duplicate key {key.value[:60]!r}, first given on line {line}")
            own[name(key.value)] = (key, value)
        if merge := own.pop("<<", None):
            if depth >= MAX_DEPTH:
                raise self._error(node, "", f"merges {_TOO_DEEP}")
            for other in merge[1].value if isinstance(merge[1], SequenceNode) else [merge[1]]:
                self._spend(other)
                for pair in self._pairs(self._mapping(other, "<<"), name, depth + 1):
                    own.setdefault(name(pair[0].value), pair)
        return iter(own.values())

    def _spend(self, node: Node) -> None:
        self._values += 1
        if isinstance(node, ScalarNode):
            self._characters += len(node.value)
        self._check_size(node)

    def _check_size(self, node: Node) -> None:
        if self._values > self._most_values or self._characters > MAX_CHARACTERS:
            limit = f"{self._most_values:,} keys and values or {MAX_CHARACTERS:,} characters"
            raise self._error(node, "", f"with its aliases expanded, it is past the limit of {limit}")

    def _error(self, node: Node, where: str, message: str) -> BadInput:
        return self._error_at(node.start_mark.line, f"{where}: {message}" if where else message)

    def _error_at(self, line: int, message: str) -> BadInput:
        message = re.sub(r"(?<=://)[^\s'\"]+", "...", message)  # A URL may be a secret, and this goes into the note.
        return BadInput(f"{self.source}:{line + self._first_line}: {message}")


def field_name(key: str) -> str:
    """`Retry-Safe` and `retry_safe` are one key."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def _matching_choice(typed: str, choices: Sequence[str]) -> str:
    """Return the choice that differs from `typed` only in case or dashes, or else `typed` itself."""
    return next((choice for choice in choices if field_name(choice) == field_name(typed)), typed)


def _unknown_value(typed: str, choices: Sequence[str]) -> str:
    return f"unknown value {typed[:60]!r}; {suggest(typed[:60], choices)}"


def _join(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in _NULLS


@cache
def _fields(schema: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(schema)}


@cache
def _unwrap(schema: Any) -> tuple[Any, Any, Any]:
    """A type without `| None`, the same without its annotations, and that type's origin."""
    origin = get_origin(schema)
    if origin in (Union, UnionType):
        return _unwrap(next(member for member in get_args(schema) if member is not NoneType))
    if origin is Annotated:
        inner = get_args(schema)[0]
        return _unwrap(inner) if get_origin(inner) in (Union, UnionType) else (schema, inner, get_origin(inner))
    return schema, schema, origin


def _expected(schema: Any) -> str:
    titles = (meta.title for meta in getattr(schema, "__metadata__", ()) if meta.title)
    return next(titles, None) or _NAMES.get(_unwrap(schema)[1], "a single value")
