"""CI files as plain data, in which every scalar is text that knows its file and line."""

import re
from collections.abc import Iterator
from typing import Any, Self

from yaml.nodes import MappingNode, Node, SequenceNode

from fleet.errors import BadInput
from fleet.typed_yaml import MAX_DEPTH, Document

WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml\Z")
_MAX_VALUES = 200_000
_HEADER = re.compile(r"\A(?:\s*#.*\n|\s*\n|---\s*\n)*spec:(?s:.*?)\n---[ \t\r]*\n")

Table = dict[str, Any]


class Text(str):
    """`line` is where its first character stands."""

    file: str
    line: int

    @classmethod
    def at(cls, value: str, file: str, line: int) -> Self:
        text = cls(value)
        text.file, text.line = file, line
        return text


class Reference(tuple[str, ...]):
    """GitLab's `!reference [job, key]`."""


def load(text: str, file: str) -> Table:
    """With aliases and `<<` expanded, and without the header that declares a GitLab file's inputs."""
    text = _HEADER.sub(lambda header: "\n" * header[0].count("\n"), text)
    root = Document(text, file, foreign=True).root
    budget = iter(range(_MAX_VALUES))

    def convert(node: Node, depth: int) -> Any:
        if depth > MAX_DEPTH or next(budget, None) is None:
            raise BadInput(f"{file}: too many values once its aliases are expanded")
        if isinstance(node, SequenceNode):
            items = [convert(item, depth + 1) for item in node.value]
            return Reference(map(str, items)) if node.tag == "!reference" else items
        if isinstance(node, MappingNode):
            own, merged = {}, []
            for key, value in node.value:
                if key.value == "<<":
                    merged += listed(convert(value, depth + 1))
                else:
                    own[str(key.value)] = convert(value, depth + 1)
            return {key: value for other in (*reversed(merged), own) for key, value in table(other).items()}
        is_block = getattr(node, "style", None) in ("|", ">")
        return Text.at(node.value, file, node.start_mark.line + 1 + is_block)

    return table(convert(root, 0)) if root else {}


def table(value: object, *keys: str) -> Table:
    """The mapping under `keys`, or an empty one where the file has anything else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def texts(value: object) -> Iterator[Text]:
    """Every scalar value inside `value`."""
    if isinstance(value, Text):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def triggers(workflow: Table) -> Table:
    events = workflow.get("on")
    return events if isinstance(events, dict) else {str(event): {} for event in listed(events)}


def uses_secrets(*parts: object) -> bool:
    return any(re.search(r"\$\{\{[^}]*\b(secrets\b|github\.token)", text) for text in texts(list(parts)))
