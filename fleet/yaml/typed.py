"""YAML read through a schema. The other packages use this module, and the rest of the folder serves it.

YAML's own typing makes 1410 of `23:30` and false of `no`. Here every scalar stays text until the field that it
fills says what it is, and every error carries its line.
"""

from collections.abc import Sequence
from typing import TypeVar, cast

import msgspec
from yaml.nodes import MappingNode, Node, SequenceNode

from fleet.errors import BadInput
from fleet.yaml.convert import UNSPLIT, NodeConverter
from fleet.yaml.spelling import describe_unknown, field_name, match_choice
from fleet.yaml.tree import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_VALUES,
    SPARE_VALUES,
    VALUES_PER_CHARACTER,
    NodeTree,
    items_of,
)

__all__ = [
    "MAX_CHARACTERS",
    "MAX_DEPTH",
    "MAX_VALUES",
    "SPARE_VALUES",
    "UNSPLIT",
    "VALUES_PER_CHARACTER",
    "KeyPath",
    "YamlDocument",
    "field_name",
]

T = TypeVar("T")

# The keys and list indexes that lead to a value, such as ["projects", 0, "path"].
KeyPath = Sequence[str | int]


class _FormatKey(msgspec.Struct):
    format: int = 0


class YamlDocument:
    """One parsed YAML text. Making one raises BadInput if the text is not valid YAML.

    `source` names the file in errors, and `first_line` is where the text starts in it, for front matter.
    A `foreign` text is another program's, so its tags are not questioned. `root` is None for an empty text.
    """

    def __init__(self, text: str, source: str, first_line: int = 1, *, foreign: bool = False) -> None:
        self.source = source
        self._tree = NodeTree(text, source, first_line, foreign=foreign)
        self.root = self._tree.root

    def read(self, schema: type[T]) -> T:
        """Return the text as a value of the type `schema`. Raises BadInput, with the line, where it does not fit."""
        if self.root is None:
            raise BadInput(f"{self.source}: it is empty")
        self._tree.start_walk()
        return cast(T, NodeConverter(self._tree).convert(self.root, schema, where=""))

    def require_format(self, known: int) -> None:
        """Raise BadInput if the text's `format` is newer than `known`.

        Call this before `read`, since a newer format may have keys and values that are errors in this one.
        """
        version = self.read(_FormatKey).format
        if version > known:
            raise self.error(["format"], f"{version} is newer than this release's {known}; upgrade nightdesk")

    def keys(self) -> set[str]:
        """Return the top-level keys, as `field_name` spells them."""
        self._tree.start_walk()
        pairs = self._tree.pairs(cast(Node, self.root), "", field_name)
        return {field_name(key.value) for key, _ in pairs}

    def places(self) -> list[str]:
        """Return `file:line` for each item of a text that is a list, or for the whole of any other."""
        return [f"{self.source}:{self._tree.line_of(item)}" for item in items_of(cast(Node, self.root))]

    def error(self, path: KeyPath, message: str) -> BadInput:
        """Return an error about the value at `path`, for a rule that the schema cannot state."""
        self._tree.start_walk()
        node = cast(Node, self.root)
        for step in path:
            node = self._step_into(node, step)
        where = ".".join(step for step in path if isinstance(step, str))
        return self._tree.error(node, where, message)

    def choose(self, path: KeyPath, typed: str, choices: Sequence[str]) -> str:
        """Return the choice that was typed at `path`, for a key whose choices the schema does not list."""
        choice = match_choice(typed, choices)
        if choice not in choices:
            raise self.error(path, describe_unknown("value", typed, choices))
        return choice

    def _step_into(self, node: Node, step: str | int) -> Node:
        """Return the child of `node` at an index or a key. Where a short form left that out, return `node` itself."""
        if isinstance(node, SequenceNode) and isinstance(step, int):
            return items_of(node)[step]
        if isinstance(node, MappingNode):
            for key, value in self._tree.pairs(node, "", str):
                if step in (key.value, field_name(key.value)):
                    return value
        return node
