"""Parsing YAML into untyped nodes, within limits on its size, and making errors that name a node's line."""

import re
from collections.abc import Callable, Iterable

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from fleet.errors import BadInput
from fleet.yaml.spelling import MAX_QUOTED

MAX_DEPTH = 50
MAX_VALUES = 1_000_000
MAX_CHARACTERS = 50_000_000  # of all values, once aliases are expanded
# A text may expand to the first of these plus the second for each character, so that a small one is also a quick one.
SPARE_VALUES = 10_000
VALUES_PER_CHARACTER = 10

QUOTE_THE_BANG = "put quotes around a value that starts with !"

_NESTING_SIGNS = "[{-?:"  # Each level of nesting takes one of these.
_SAFE_FOR_C_STACK = 5000  # levels; the stack holds four times as many
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"


class NodeTree:
    """The nodes of one YAML text, in which every scalar is still a string. `root` is None for an empty text.

    Aliases can make a short text expand without bound. So whoever walks the tree calls `start_walk`, and then `count`
    for each node. A `where` is the dotted path of keys that an error starts with, such as `night.max_tries`.
    """

    def __init__(self, text: str, source: str, first_line: int, *, foreign: bool) -> None:
        self.text = text
        self._source = source
        self._first_line = first_line
        self._max_values = min(MAX_VALUES, SPARE_VALUES + VALUES_PER_CHARACTER * len(text))
        self.start_walk()
        try:
            self._check_before_composing(foreign=foreign)
            self.root: Node | None = yaml.compose(text, yaml.CBaseLoader)
        except (yaml.YAMLError, UnicodeError) as error:
            from fleet.yaml.hints import explain  # Only a broken text needs it, and the queue's verbs must be quick.

            line, message = explain(error, text)
            if "nesting depth" in message:  # A recent libyaml looks ahead, and meets its own limit before ours.
                message = _TOO_DEEP
            raise self._error_at_line(line, message) from None

    def _check_before_composing(self, *, foreign: bool) -> None:
        """Refuse a text that is too deep or too large to compose, or that holds a bare `!`, which libyaml would drop.

        libyaml builds every node at once, and by recursion in C, where a deep text overflows the stack. Most texts are
        too short and plain for any of that, and are not parsed here.
        """
        text = self.text
        may_hold_bang = not foreign and "!" in text
        deepest_possible = sum(map(text.count, _NESTING_SIGNS))
        is_shallow = deepest_possible <= (_SAFE_FOR_C_STACK if foreign else MAX_DEPTH)
        if is_shallow and not may_hold_bang and len(text) < MAX_VALUES // 2:
            return
        depth = 0
        values = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            if isinstance(event, yaml.NodeEvent):
                values += 1
                if isinstance(event, yaml.CollectionStartEvent):
                    depth += 1
                line = event.start_mark.line if event.start_mark else 0
                if depth > MAX_DEPTH:
                    raise self._error_at_line(line, _TOO_DEEP)
                if values > MAX_VALUES:
                    raise self._error_at_line(line, f"past the limit of {MAX_VALUES:,} keys and values")
                if may_hold_bang and isinstance(event, yaml.ScalarEvent) and event.tag == "!":
                    raise self._error_at_line(line, QUOTE_THE_BANG)
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1

    def start_walk(self) -> None:
        """Set the counts of values and characters back to zero."""
        self._values = 0
        self._characters = 0

    def count(self, node: Node) -> None:
        """Count a visit to `node`. Raises BadInput once the walk is past the limits."""
        self._values += 1
        if isinstance(node, ScalarNode):
            self._characters += len(node.value)
        self._check_counts(node)

    def count_items(self, node: Node, items: int) -> None:
        """Count the further values that a scalar is about to be split into."""
        self._values += items
        self._check_counts(node)

    def _check_counts(self, node: Node) -> None:
        if self._values > self._max_values or self._characters > MAX_CHARACTERS:
            limit = f"{self._max_values:,} keys and values or {MAX_CHARACTERS:,} characters"
            raise self.error(node, "", f"with its aliases expanded, it is past the limit of {limit}")

    def pairs(
        self, node: Node, where: str, normalise: Callable[[str], str], merge_depth: int = 0
    ) -> Iterable[tuple[ScalarNode, Node]]:
        """Return the keys and values of a mapping, with those that `<<` merges in. Raises BadInput for any other node.

        Keys that `normalise` spells alike are the same key.
        """
        if not isinstance(node, MappingNode):
            raise self.error(node, where, "expected `key: value` lines, with a space after each colon")
        pairs: dict[str, tuple[ScalarNode, Node]] = {}
        for key, value in node.value:
            self.count(key)
            if not isinstance(key, ScalarNode):
                raise self.error(key, "", "a key must be plain text; quote a value that starts with {")
            name = normalise(key.value)
            if name in pairs:
                first_key, _ = pairs[name]
                message = f"duplicate key {key.value[:MAX_QUOTED]!r}, first given on line {self.line_of(first_key)}"
                raise self.error(key, "", message)
            pairs[name] = (key, value)
        if "<<" in pairs:
            _, merged = pairs.pop("<<")
            if merge_depth >= MAX_DEPTH:
                raise self.error(node, "", f"merges {_TOO_DEEP}")
            for mapping in items_of(merged):
                self.count(mapping)
                for key, value in self.pairs(mapping, "<<", normalise, merge_depth + 1):
                    pairs.setdefault(normalise(key.value), (key, value))
        return pairs.values()

    def line_of(self, node: Node) -> int:
        """Return the number of the line in the source on which a node starts."""
        line: int = node.start_mark.line + self._first_line
        return line

    def error(self, node: Node, where: str, message: str) -> BadInput:
        """Return an error about a node, which starts with the source, the line and `where`."""
        return self._error_at_line(node.start_mark.line, f"{where}: {message}" if where else message)

    def _error_at_line(self, line_from_0: int, message: str) -> BadInput:
        message = re.sub(r"(?<=://)[^\s'\"]+", "...", message)  # A URL may be a secret, and this goes into the note.
        return BadInput(f"{self._source}:{line_from_0 + self._first_line}: {message}")


def items_of(node: Node) -> list[Node]:
    """Return the items of a list. Any other node is taken for a list of one."""
    items: list[Node] = node.value if isinstance(node, SequenceNode) else [node]
    return items
