"""YAML read through a schema.

YAML's own typing makes 1410 of `23:30` and false of `no`. Here every scalar stays text until the field that it
fills says what it is, and every error carries its line.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

import msgspec
import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from fleet.errors import BadInput, suggest

T = TypeVar("T")

MAX_DEPTH = 50
_HARMLESS_DEPTH = 5000  # Each level takes one of five signs, and the C stack holds four times as many levels.
MAX_VALUES = 1_000_000
_URL_REST = re.compile(r"(?<=://)[^\s'\"]+")
_NULLS = {"", "~", "null", "Null", "NULL"}
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NAMES: dict[object, str] = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_QUOTE_BANG = "put quotes around a value that starts with !"
_HINTS = {
    "mapping values are not allowed": "put quotes around a value that holds ': ', and check the indentation",
    "cannot start any token": "indent with spaces, not tabs, and quote a value that starts with @, ` or %",
    "tab character": "indent with spaces, not tabs",
}


class Document:
    """One YAML text. `first_line` is where it starts in `source`, for front matter.

    A `foreign` text is another program's, whose tags are not ours to question.
    """

    def __init__(self, text: str, source: str, first_line: int = 1, *, foreign: bool = False) -> None:
        self.source = source
        self._first_line = first_line
        self._values_left = min(MAX_VALUES, 10_000 + 10 * len(text))
        try:
            if not foreign or sum(map(text.count, "[{-?:")) > _HARMLESS_DEPTH:
                self._screen(text)
            self.root: Node | None = yaml.compose(text, yaml.CBaseLoader)
        except yaml.MarkedYAMLError as error:
            hint = next((f"; {hint}" for sign, hint in _HINTS.items() if sign in str(error.problem)), "")
            line = error.problem_mark.line if error.problem_mark else 0
            if "\xa0" in "".join(text.split("\n")[max(line - 1, 0) : line + 1]):
                hint = "; there is a no-break space on this line or the one before: type a plain space"
            raise self._error_at(line, f"not valid YAML: {error.problem}{hint}") from None
        except yaml.YAMLError as error:
            raise BadInput(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None

    def read(self, schema: type[T]) -> T:
        if self.root is None:
            raise BadInput(f"{self.source}: it is empty")
        return cast(T, self._convert(self.root, schema, ""))

    def error(self, path: Sequence[str | int], message: str) -> BadInput:
        """An error about the value at `path`, for rules that the schema cannot state."""
        node = cast(Node, self.root)
        for step in path:
            if isinstance(node, SequenceNode) and isinstance(step, int):
                node = node.value[step]
            elif isinstance(node, MappingNode):
                named = (v for k, v in self._pairs(node) if step in (k.value, field_name(k.value)))
                node = next(named, node)
        return self._error(node, ".".join(step for step in path if isinstance(step, str)), message)

    def _screen(self, text: str) -> None:
        """libyaml builds nodes by recursion in C, where a deep text overflows the stack. And it drops a bare `!`."""
        if len(text) < 2000 and "!" not in text:
            return
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            line = event.start_mark.line if event.start_mark else 0
            if depth > MAX_DEPTH:
                raise self._error_at(line, f"nested deeper than the limit of {MAX_DEPTH}")
            if isinstance(event, yaml.ScalarEvent) and event.tag == "!":
                raise self._error_at(line, _QUOTE_BANG)

    def _convert(self, node: Node, schema: Any, where: str) -> Any:
        self._spend(node)
        schema, bare, origin = _unwrap(schema)
        if isinstance(bare, type) and issubclass(bare, msgspec.Struct):
            return self._struct(node, bare, where)
        if origin is list:
            if get_args(bare) == (str,) and isinstance(node, ScalarNode) and not node.style:
                return self._scalar(node, str, where).split(", ")  # a list typed without its brackets
            items = node.value if isinstance(node, SequenceNode) else [node]
            return [self._convert(item, get_args(bare)[0], where) for item in items]
        if origin is dict:
            key_type, value_type = get_args(bare)
            return {
                self._scalar(key, key_type, where): self._convert(value, value_type, _join(where, key.value))
                for key, value in self._pairs(self._mapping(node, where))
            }
        return self._scalar(node, schema, where)

    def _struct(self, node: Node, schema: type[msgspec.Struct], where: str) -> msgspec.Struct:
        fields = _fields(schema)
        values: dict[str, Any] = {}
        shorthand = getattr(schema, "shorthand", None)
        if shorthand and isinstance(node, ScalarNode) and not _is_null(node):
            return schema(**{shorthand: self._convert(node, fields[shorthand].type, where)})
        for key, value in self._pairs(self._mapping(node, where)):
            field = fields.get(field_name(key.value))
            if field is None and schema.__struct_config__.forbid_unknown_fields:
                raise self._error(key, where, f"unknown key {key.value!r}; {suggest(key.value, list(fields))}")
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
            raise self._error(node, where, f"expected {_expected(schema)}; quote a value that starts with [ or {{")
        if node.tag.startswith("!"):
            raise self._error(node, where, _QUOTE_BANG)
        value: Any = node.value
        if origin is Literal:
            value = next((c for c in get_args(bare) if field_name(c) == field_name(value)), value)
        elif bare is bool:
            value = _TRUTHS.get(value.lower(), value)
        elif bare is int and value.lstrip("+").isdecimal():
            value = value.lstrip("+0") or "0"
        try:
            return msgspec.convert(value, schema, strict=False)
        except msgspec.ValidationError:
            if origin is Literal:
                problem = f"unknown value {value!r}; {suggest(value, get_args(bare))}"
            else:
                problem = f"expected {_expected(schema)}, not {node.value[:60]!r}"
            raise self._error(node, where, problem) from None

    def _mapping(self, node: Node, where: str) -> MappingNode:
        if not isinstance(node, MappingNode):
            raise self._error(node, where, "expected `key: value` lines")
        return node

    def _pairs(self, node: MappingNode, depth: int = 0) -> Iterator[tuple[ScalarNode, Node]]:
        """A mapping's pairs, with those that `<<` merges in."""
        own: dict[str, tuple[ScalarNode, Node]] = {}
        for key, value in node.value:
            self._spend(key)
            if not isinstance(key, ScalarNode):
                raise self._error(key, "", "a key must be plain text; quote a value that starts with {")
            if first := own.get(field_name(key.value)):
                line = first[0].start_mark.line + self._first_line
                raise self._error(key, "", f"duplicate key {key.value!r}, first given on line {line}")
            own[field_name(key.value)] = (key, value)
        if merge := own.pop("<<", None):
            if depth > MAX_DEPTH:
                raise self._error(node, "", f"merges nested deeper than the limit of {MAX_DEPTH}")
            for other in merge[1].value if isinstance(merge[1], SequenceNode) else [merge[1]]:
                for pair in self._pairs(self._mapping(other, "<<"), depth + 1):
                    own.setdefault(field_name(pair[0].value), pair)
        return iter(own.values())

    def _spend(self, node: Node) -> None:
        self._values_left -= 1
        if self._values_left < 0:
            raise self._error(node, "", "too many values once its aliases are expanded")

    def _error(self, node: Node, where: str, message: str) -> BadInput:
        return self._error_at(node.start_mark.line, f"{where}: {message}" if where else message)

    def _error_at(self, line: int, message: str) -> BadInput:
        message = _URL_REST.sub("...", message)  # A URL may be a secret, and the error goes into the note.
        return BadInput(f"{self.source}:{line + self._first_line}: {message}")


def field_name(key: str) -> str:
    """`Retry-Safe` and `retry_safe` are one key."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def _join(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in _NULLS


@cache
def _fields(schema: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(schema)}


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
