"""Reading a repository's YAML as dicts and lists, within the limits for one file. Every lens reads YAML here."""

import re
from collections.abc import Callable
from typing import Any

from yaml.nodes import MappingNode, Node, SequenceNode

from fleet.errors import BadInput
from fleet.yaml.typed import MAX_DEPTH, YamlDocument
from lenses.readers.limits import MAX_CONFIG_BYTES, PastLimit, check_size

_SPARE_VALUES = 200_000  # How many values aliases may add, beyond one for each character of the text.
_DOCUMENT_START = re.compile(r"^(?=---[ \t\r]*\n\s*\S)", re.MULTILINE)
_KEYWORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


class GitLabReference(tuple[str, ...]):
    """GitLab's `!reference [job, key]`."""


def _typed_scalar(node: Node) -> object:
    """Return a boolean or None for an unquoted keyword, else the text. Numbers stay text, so 1.10 is not 1.1."""
    is_quoted_or_block = getattr(node, "style", None)
    return node.value if is_quoted_or_block else _KEYWORDS.get(node.value.lower(), node.value)


def documents(text: str) -> list[str]:
    """Split a YAML stream at its `---` lines."""
    return _DOCUMENT_START.split(text)


def load(text: str, scalar: Callable[[Node], object] = _typed_scalar, *, most: int = MAX_CONFIG_BYTES) -> Any:
    """Return one document's value, with aliases and `<<` expanded. `scalar` converts each scalar value.

    Raises BadInput if the text is malformed, is longer than `most`, or expands too far.
    """
    check_size(len(text), most)
    try:
        root = YamlDocument(text, "", foreign=True).root
    except BadInput as error:
        raise BadInput(f"line {str(error).removeprefix(':')}") from None
    values_left = _SPARE_VALUES + len(text)

    def convert(node: Node, depth: int) -> Any:
        nonlocal values_left
        values_left -= 1 + len(node.value) // 20  # A long value counts as several.
        if values_left < 0 or depth > MAX_DEPTH:
            raise PastLimit("it is too large or too deep once its YAML aliases are expanded")
        if isinstance(node, SequenceNode):
            items = [convert(item, depth + 1) for item in node.value]
            return GitLabReference(map(str, items)) if node.tag == "!reference" else items
        if not isinstance(node, MappingNode):
            return scalar(node)
        pairs = [(key.value, convert(value, depth + 1)) for key, value in node.value if key.id == "scalar"]
        return _merge_mapping(pairs)

    return convert(root, 0) if root else None


def _merge_mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a dict with its `<<` keys merged in. GitLab's jobs often have several.

    The mapping's own keys win, and within one `<<` list the earlier mapping does.
    """
    inherited: dict[str, Any] = {}
    own = {}
    for key, value in pairs:
        if key != "<<":
            own[key] = value
            continue
        sources = value if isinstance(value, list) else [value]
        for source in reversed(sources):
            if isinstance(source, dict):
                inherited |= source
    return inherited | own
