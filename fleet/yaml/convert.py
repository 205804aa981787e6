"""Turning YAML nodes into values of the types that a schema asks for.

A schema is a type: a `msgspec.Struct`, a list, a dict or a scalar's, perhaps `Annotated` or with `| None`.
"""

import re
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, datetime
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from yaml.nodes import Node, ScalarNode

from fleet.yaml.spelling import MAX_QUOTED, describe_unknown, field_name, match_choice
from fleet.yaml.tree import QUOTE_THE_BANG, NodeTree, items_of

# Annotates a list of a program's arguments, which no rule could cut from one line.
UNSPLIT = msgspec.Meta(extra={"unsplit": True})

_KEYS_THAT_KEEP_HASH = {"title", "facts", "why", "note", "reason", "verify", "check", "setup"}  # sentences, commands
# From a ` #` that is glued to a word, up to the end of the line or to what looks like a real comment.
_GLUED_HASH = r"(?m) #[^\s#].*?(?=[ \t]+#\s|  #|[ \t]*$)"
_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_NAMES: dict[object, str] = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


class NodeConverter:
    """Converts the nodes of one tree. `where` is the dotted path of keys to a node, for errors."""

    def __init__(self, tree: NodeTree) -> None:
        self._tree = tree

    def convert(self, node: Node, schema: Any, where: str) -> Any:
        """Return the value of `node` as `schema` types it. Raises BadInput where it does not fit."""
        self._tree.count(node)
        if isinstance(node, ScalarNode) and _is_list_or_text(schema):
            schema = str
        schema, plain_type, origin = _unwrap(schema)
        if isinstance(plain_type, type) and issubclass(plain_type, msgspec.Struct):
            return self._to_struct(node, plain_type, where)
        if origin is list:
            (item_type,) = get_args(plain_type)
            if item_type is str and isinstance(node, ScalarNode):
                return self._split_into_list(node, schema, where)
            return [self.convert(item, item_type, where) for item in items_of(node)]
        if origin is dict:
            key_type, value_type = get_args(plain_type)
            converted = {}
            for key, value in self._tree.pairs(node, where, str):
                name = self._to_scalar(key, key_type, where)
                converted[name] = self.convert(value, value_type, _join_keys(where, key.value))
            return converted
        return self._to_scalar(node, schema, where)

    def _split_into_list(self, node: ScalarNode, schema: Any, where: str) -> list[str]:
        """Return the items of a list of strings that was written without brackets: `a, b`. Quoted text is one item."""
        text: str = self._to_scalar(node, str, where)
        is_arguments = UNSPLIT in getattr(schema, "__metadata__", ())
        if is_arguments and len(text.split(maxsplit=1)) > 1:
            advice = "no shell splits this line; list its words, as in [sh, -c, 'make test']"
            raise self._tree.error(node, where, advice)
        if node.style or is_arguments:
            return [text]
        separator = ", " if "://" in text else ","  # A URL may list its recipients with bare commas.
        self._tree.count_items(node, text.count(separator))
        return [item.strip() for item in text.split(separator) if item.strip()]

    def _to_struct(self, node: Node, schema: type[msgspec.Struct], where: str) -> msgspec.Struct:
        """Return a struct from a mapping, or from a bare value if its class names a `shorthand` key for that."""
        fields = _fields_by_key(schema)
        shorthand = getattr(schema, "shorthand", None)
        if shorthand and isinstance(node, ScalarNode) and not _is_null(node):
            return schema(**{shorthand: self.convert(node, fields[shorthand].type, where)})
        values: dict[str, Any] = {}
        for key, value in self._tree.pairs(node, where, field_name):
            field = fields.get(field_name(key.value))
            if field is None:
                if schema.__struct_config__.forbid_unknown_fields:
                    raise self._tree.error(key, where, describe_unknown("key", key.value, list(fields)))
            elif not _is_null(value):
                values[field.name] = self.convert(value, field.type, _join_keys(where, field.encode_name))
            elif field.required and _is_list(field.type):  # Any other key with no value counts as not given.
                values[field.name] = []
        for name, field in fields.items():
            if field.required and field.name not in values:
                raise self._tree.error(node, where, f"{name!r} is missing")
        try:
            return schema(**values)
        except ValueError as error:  # from its `__post_init__`
            raise self._tree.error(node, where, str(error)) from None

    def _to_scalar(self, node: Node, schema: Any, where: str) -> Any:
        schema, plain_type, origin = _unwrap(schema)
        if not isinstance(node, ScalarNode):
            advice = "quote a value that starts with [ or {, or holds ': '"
            raise self._tree.error(node, where, f"expected {_describe_type(schema)}; {advice}")
        if node.tag.startswith("!"):
            raise self._tree.error(node, where, QUOTE_THE_BANG)
        text: str = node.value
        if plain_type is str and not node.style and self._tree.text.startswith(" #", node.end_mark.index):
            text += self._text_mistaken_for_comment(node, where)
        if schema is str:
            return text
        try:
            value = msgspec.convert(_read_leniently(text, plain_type, origin), schema, strict=False)
        except msgspec.ValidationError:
            if origin is Literal:
                problem = describe_unknown("value", text, get_args(plain_type))
            else:
                problem = f"expected {_describe_type(schema)}, not {node.value[:MAX_QUOTED]!r}"
            raise self._tree.error(node, where, problem) from None
        if plain_type is datetime and not MINYEAR < value.year < MAXYEAR:  # In another zone it may be off the calendar.
            raise self._tree.error(node, where, f"the year {value.year} is too far off")
        return value

    def _text_mistaken_for_comment(self, node: ScalarNode, where: str) -> str:
        """Return the ` #12` that YAML cuts from `Fix bug #12`, if the key holds a sentence or a command.

        Should it be a real comment, a shell drops it itself, and in a sentence it does no harm.
        """
        key = where.rpartition(".")[2]
        if key not in _KEYS_THAT_KEEP_HASH:
            return ""
        cut_off = re.compile(_GLUED_HASH).match(self._tree.text, node.end_mark.index)
        return cut_off[0] if cut_off else ""


def _read_leniently(text: str, plain_type: Any, origin: Any) -> object:
    """Return a form of `text` that msgspec accepts, where people write the type more freely than it reads."""
    if origin is Literal:
        return match_choice(text, get_args(plain_type))
    if plain_type is bool:
        return _BOOLEANS.get(text.lower(), text)
    if plain_type is int and text.lstrip("+").isdecimal():
        return text.lstrip("+0") or "0"
    if plain_type is datetime:
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            if moment.tzinfo is None:  # A date, or a time without its zone, is a local one.
                return moment.astimezone()
    return text


def _join_keys(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in _NULLS


def _is_list(schema: Any) -> bool:
    _, _, origin = _unwrap(schema)
    return origin is list


@cache
def _is_list_or_text(schema: Any) -> bool:
    """Whether a type is `list[str] | str`, as for a command that is given as its words or as a line of shell."""
    if get_origin(schema) is Annotated:
        schema = get_args(schema)[0]
    return _is_list(schema) and get_origin(schema) in (Union, UnionType) and str in get_args(schema)


@cache
def _fields_by_key(schema: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(schema)}


@cache
def _unwrap(schema: Any) -> tuple[Any, Any, Any]:
    """Return a type without `| None`, the same without its annotations, and that type's origin, such as `list`."""
    origin = get_origin(schema)
    if origin in (Union, UnionType):
        members = [member for member in get_args(schema) if member is not NoneType]
        return _unwrap(members[0])
    if origin is Annotated:
        inner = get_args(schema)[0]
        if get_origin(inner) in (Union, UnionType):
            return _unwrap(inner)
        return schema, inner, get_origin(inner)
    return schema, schema, origin


def _describe_type(schema: Any) -> str:
    """Return what an error says was expected: the `title` among a type's annotations, or else a name for the type."""
    for meta in getattr(schema, "__metadata__", ()):
        if meta.title:
            return str(meta.title)
    _, plain_type, _ = _unwrap(schema)
    return _TYPE_NAMES.get(plain_type, "a single value")
