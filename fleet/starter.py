"""Writing config.yaml: the annotated starter, made from the schema, and new projects added to the owner's text."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

import msgspec
import yaml

from fleet.settings import FORMAT, Project, Section, Settings, Worker
from fleet.typed_yaml import field_name


class Key(NamedTuple):
    name: str
    default: Any
    description: str
    section: type[Section] | None


class Enrolment(NamedTuple):
    """A new project's keys, and those that are only suggested in a comment."""

    keys: dict[str, str]
    suggested: dict[str, str]


def keys(section: type[Section]) -> Iterator[Key]:
    for field in msgspec.structs.fields(section):
        default = field.default_factory() if callable(field.default_factory) else field.default
        default = None if default is msgspec.NODEFAULT else default
        description = next(meta.description for meta in reversed(field.type.__metadata__) if meta.description)
        yield Key(field.encode_name, default, description, _section_in(field.type))


def starter() -> str:
    """A config with no projects, and every other key as a comment."""
    lines = ["# nightdesk. Only `projects` is required; a commented key shows its default.", f"format: {FORMAT}", ""]
    for key in keys(Settings):
        if key.name == "projects":
            lines += [f"# {key.description} Each takes these keys:", *_commented(Project, "  "), "projects: []", ""]
        elif key.name != "format":
            lines += [f"# {key.description}", *_example(key), ""]
    return "\n".join(lines)


def with_projects(text: str, enrolments: list[Enrolment]) -> str:
    """`text` with more projects, and not one of its own characters changed but for an empty list's brackets."""
    if not enrolments:
        return text
    text = text.removesuffix("\n") + "\n"
    key, listed = _top_level(text, "projects")
    if isinstance(listed, yaml.SequenceNode) and listed.flow_style and listed.value:
        at = listed.value[-1].end_mark.index
        return text[:at] + "".join(f", {json.dumps(e.keys, ensure_ascii=False)}" for e in enrolments) + text[at:]
    if isinstance(listed, yaml.SequenceNode) and listed.value:
        indent, at = listed.start_mark.column, _end_of_block(text, listed)
    else:
        text = text[: listed.start_mark.index].rstrip(" ") + text[listed.end_mark.index :]
        indent, at = key.start_mark.column + 2, text.index("\n", key.end_mark.index) + 1
    return text[:at] + "".join(textwrap.indent(_item(e), " " * indent) for e in enrolments) + text[at:]


def _top_level(text: str, name: str) -> tuple[yaml.Node, yaml.Node]:
    root = yaml.compose(text, yaml.CBaseLoader)
    assert root is not None
    return next((key, value) for key, value in root.value if field_name(key.value) == name)


def _end_of_block(text: str, block: yaml.Node) -> int:
    """After the block's last line, its indented comments included, and before the comments of the next key."""
    lines = text[: block.end_mark.index].split("\n")[:-1]
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    return sum(len(line) + 1 for line in lines)


def _item(enrolment: Enrolment) -> str:
    lines = [f"{name}: {spell(value)}" for name, value in enrolment.keys.items()]
    lines += [
        f"# {name}: {spell(value) if value else 'the command that runs its tests'}"
        for name, value in enrolment.suggested.items()
    ]
    return "- " + "\n  ".join(lines) + "\n"


def spell(value: Any) -> str:
    """A value as one line of YAML."""
    if isinstance(value, list):
        return f"[{', '.join(map(spell, value))}]"
    plain = (
        isinstance(value, str) and re.fullmatch(r"(~/|[\w/.])([\w/.+ -]*[\w/.+])?", value) and value.lower() != "null"
    )
    return value if plain else json.dumps(value, ensure_ascii=False)


def _example(key: Key) -> list[str]:
    if key.section is None:
        return [f"# {key.name}: {spell(key.default)}"]
    if key.section is Worker:
        return [f"# {key.name}:", "#   my-worker:", *_commented(Worker, "    ")]
    return [f"# {key.name}:", *_commented(key.section, "  ")]


def _commented(section: type[Section], indent: str) -> list[str]:
    lines = []
    for key in keys(section):
        default = "" if key.default in (None, "") else spell(msgspec.to_builtins(key.default))
        lines.append(f"# {indent}{f'{key.name}: {default}':<22} # {key.description}")
    return lines


def _section_in(annotation: Any) -> type[Section] | None:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
