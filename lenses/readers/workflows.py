"""CI files as plain data, in which every scalar is text that knows its file and line."""

import re
from collections.abc import Iterator
from typing import Any, Self

from yaml.nodes import Node

from lenses.readers import plain_yaml

WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml\Z")
_HEADER = re.compile(r"\A(?:[ \t\r]*+(?:#.*)?\n|---[ \t\r]*\n)*+spec:(?s:.*?)\n---[ \t\r]*\n")
_EXPRESSION = re.compile(r"\$\{\{[^}]*")
_SECRET = re.compile(r"\b(secrets\b|github\.token)")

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


def load(text: str, file: str) -> Table:
    """Without the header that declares a GitLab file's inputs."""

    def scalar(node: Node) -> Text:
        is_block = getattr(node, "style", None) in ("|", ">")
        return Text.at(node.value, file, node.start_mark.line + 1 + is_block)

    return table(plain_yaml.load(_HEADER.sub(lambda header: "\n" * header[0].count("\n"), text), scalar))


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
    return any(_SECRET.search(found) for text in texts(list(parts)) for found in _EXPRESSION.findall(text))
