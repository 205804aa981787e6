"""Reading CI files as dicts and lists, in which every scalar is a string that knows its file and line."""

import re
from collections.abc import Iterator
from typing import Any, Self

from yaml.nodes import Node

from lenses.readers import plain_yaml

WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml\Z")
# The `spec:` document in which a GitLab file declares its inputs, up to its `---`.
_GITLAB_HEADER = re.compile(r"\A(?:[ \t\r]*+(?:#.*)?\n|---[ \t\r]*\n)*+spec:(?s:.*?)\n---[ \t\r]*\n")
_EXPRESSION = re.compile(r"\$\{\{[^}]*")
_SECRET = re.compile(r"\b(secrets\b|github\.token)")

Table = dict[str, Any]


class LocatedText(str):
    """A string from a CI file. `line` is the line of its first character."""

    file: str
    line: int

    @classmethod
    def at(cls, value: str, file: str, line: int) -> Self:
        """Return `value`, marked with the place where it is written."""
        text = cls(value)
        text.file = file
        text.line = line
        return text


def load(text: str, file: str) -> Table:
    """Return a CI file's top-level mapping, without the header that declares a GitLab file's inputs."""

    def located(node: Node) -> LocatedText:
        line = node.start_mark.line + 1
        if getattr(node, "style", None) in ("|", ">"):
            line += 1  # A block's text starts on the line below its marker.
        return LocatedText.at(node.value, file, line)

    # The header becomes blank lines, so that the line numbers stay right.
    body = _GITLAB_HEADER.sub(lambda header: "\n" * header[0].count("\n"), text)
    return table(plain_yaml.load(body, located))


def table(value: object, *keys: str) -> Table:
    """Return the mapping reached through `keys`, or an empty one if the file has anything else there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """Return `value` as a list, for keys that take either one item or several."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def texts(value: object) -> Iterator[LocatedText]:
    """Yield every scalar inside `value`, at any depth. Keys are left out."""
    if isinstance(value, LocatedText):
        yield value
    elif isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from texts(item)


def triggers(workflow: Table) -> Table:
    """Return the events that start a GitHub workflow, each with its options."""
    events = workflow.get("on")
    return events if isinstance(events, dict) else {str(event): {} for event in listed(events)}


def uses_secrets(*parts: object) -> bool:
    """Whether a `${{ }}` expression in these parts of a workflow reads a secret or the token."""
    expressions = (expression for text in texts(list(parts)) for expression in _EXPRESSION.findall(text))
    return any(_SECRET.search(expression) for expression in expressions)
