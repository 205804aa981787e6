"""A repository's YAML as dicts and lists, within bounds. Every lens reads YAML through here."""

import re
from collections.abc import Callable
from typing import Any

from yaml.nodes import MappingNode, Node, SequenceNode

from fleet.errors import BadInput
from fleet.yaml.typed import MAX_DEPTH, YamlDocument
from lenses.readers.limits import MAX_CONFIG_BYTES, PastLimit, check_size

_SPARE_VALUES = 200_000
_NEXT_DOCUMENT = re.compile(r"^(?=---[ \t\r]*\n\s*\S)", re.MULTILINE)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


class Reference(tuple[str, ...]):
    """GitLab's `!reference [job, key]`."""


def _typed(node: Node) -> object:
    """Numbers stay text, so that version 1.10 is not 1.1."""
    return node.value if getattr(node, "style", None) else _WORDS.get(node.value.lower(), node.value)


def documents(text: str) -> list[str]:
    return _NEXT_DOCUMENT.split(text)


def load(text: str, scalar: Callable[[Node], object] = _typed, *, most: int = MAX_CONFIG_BYTES) -> Any:
    """With aliases and `<<` expanded, and each value made by `scalar`. Raises BadInput."""
    check_size(len(text), most)
    try:
        root = YamlDocument(text, "", foreign=True).root
    except BadInput as error:
        raise BadInput(f"line {str(error).removeprefix(':')}") from None
    left = _SPARE_VALUES + len(text)

    def convert(node: Node, depth: int) -> Any:
        nonlocal left
        left -= 1 + len(node.value) // 20
        if left < 0 or depth > MAX_DEPTH:
            raise PastLimit("it is too large or too deep once its YAML aliases are expanded")
        if isinstance(node, SequenceNode):
            items = [convert(item, depth + 1) for item in node.value]
            return Reference(map(str, items)) if node.tag == "!reference" else items
        if not isinstance(node, MappingNode):
            return scalar(node)
        pairs = [(key.value, convert(value, depth + 1)) for key, value in node.value if key.id == "scalar"]
        merged: dict[str, Any] = {}
        for parts in (value for key, value in pairs if key == "<<"):  # GitLab's jobs often have several.
            for part in reversed(parts) if isinstance(parts, list) else [parts]:
                merged |= part if isinstance(part, dict) else {}
        return merged | {key: value for key, value in pairs if key != "<<"}

    return root and convert(root, 0)
