"""Writing config.yaml: the annotated starter, made from the schema, and new projects added to the owner's text."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

import msgspec
import yaml

from fleet.config.settings import FORMAT, Project, Section, Settings
from fleet.yaml.typed import YamlDocument, field_name


class ConfigKey(NamedTuple):
    name: str
    default: Any
    description: str
    section: type[Section] | None
    required: bool


class Enrolment(NamedTuple):
    """A new project's keys, and those that are only suggested in a comment."""

    keys: dict[str, str]
    suggested: dict[str, str]


def keys(section: type[Section]) -> Iterator[ConfigKey]:
    for field in msgspec.structs.fields(section):
        default = field.default_factory() if callable(field.default_factory) else field.default
        default = None if default is msgspec.NODEFAULT else default
        description = next(meta.description for meta in reversed(field.type.__metadata__) if meta.description)
        yield ConfigKey(field.encode_name, default, description, _section_in(field.type), field.required)


def starter() -> str:
    """A config with no projects, and every other key as a comment."""
    lines = ["# nightdesk. Only `projects` is required; a commented key shows its default.", f"format: {FORMAT}", ""]
    for key in keys(Settings):
        if key.name == "projects":
            lines += [f"# {key.description} Each takes these keys:", *_commented(Project, "  "), "projects: []", ""]
        elif key.name != "format":
            lines += [f"# {key.description}", *_example(key), ""]
    return "\n".join(lines)


def with_projects_key(text: str, source: str) -> str:
    """`text`, with an empty list of projects if it does not have the key yet."""
    root = YamlDocument(text, source).root
    if root is None or (isinstance(root, yaml.MappingNode) and not root.flow_style and not _projects(root)):
        return f"{text.rstrip()}\nprojects: []\n".lstrip("\n")
    return text


def with_projects(text: str, enrolments: list[Enrolment]) -> str:
    """`text` with more projects. All that it held stays, but for an empty list's brackets. Read the result back."""
    if not enrolments:
        return text
    text = text.removesuffix("\n") + "\n"
    root = yaml.compose(text, yaml.CBaseLoader)
    assert isinstance(root, yaml.MappingNode)
    key, listed = _projects(root)[0]
    start, end = listed.start_mark.index, listed.end_mark.index
    if start < key.start_mark.index:
        return text  # an alias, whose value is written elsewhere
    is_list = isinstance(listed, yaml.SequenceNode)
    empty = not listed.value or text[start:end].lower() in ("~", "null")
    inline = ", ".join(json.dumps(enrolment.keys, ensure_ascii=False) for enrolment in enrolments)
    if is_list and listed.flow_style and not empty:
        at = listed.value[-1].end_mark.index
        return f"{text[:at]}, {inline}{text[at:]}"
    if root.flow_style:
        return f"{text[:start]}[{'' if empty else text[start:end] + ', '}{inline}]{text[end:]}"
    if not (is_list or empty):
        return with_projects(_as_list(text, key, listed), enrolments)
    if empty:
        text = text[:start].rstrip(" ") + text[end:]
        indent, at = key.start_mark.column + 2, text.index("\n", key.end_mark.index) + 1
    else:
        dash = re.compile(r"^( *)-\s", re.MULTILINE).search(text, key.end_mark.index)
        indent, at = len(dash[1]) if dash else 0, _end_of_block(text, listed)
    return text[:at] + "".join(textwrap.indent(_item(e), " " * indent) for e in enrolments) + text[at:]


def _projects(root: yaml.Node) -> list[tuple[yaml.Node, Any]]:
    return [(key, value) for key, value in root.value if field_name(str(key.value)) == "projects"]


def _as_list(text: str, key: yaml.Node, only: yaml.Node) -> str:
    """The schema lets a single project stand without its dash."""
    start = only.start_mark.index
    if only.start_mark.line == key.start_mark.line:
        return f"{text[:start].rstrip(' ')}\n{' ' * key.start_mark.column}  - {text[start:]}"
    is_block = isinstance(only, yaml.MappingNode) and not only.flow_style
    end = _end_of_block(text, only) if is_block else only.end_mark.index
    return f"{text[:start]}- {textwrap.indent(text[start:end], '  ').lstrip(' ')}{text[end:]}"


def _end_of_block(text: str, block: yaml.Node) -> int:
    """After the block's last line, its indented comments included, and before the comments of the next key."""
    lines = text[: block.end_mark.index].split("\n")[:-1]
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    return sum(len(line) + 1 for line in lines)


def _item(enrolment: Enrolment) -> str:
    lines = [f"{name}: {spell(value)}" for name, value in enrolment.keys.items()]
    lines += [
        f"# {name}: {spell(value) if value else ' # the command that runs its tests'}"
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
    quoted = json.dumps(value, ensure_ascii=False)  # YAML folds or refuses some characters that JSON leaves raw.
    return value if plain else re.sub("[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", quoted)


def _example(key: ConfigKey) -> list[str]:
    if key.section is None:
        return [f"# {key.name}: {spell(key.default)}"]
    if isinstance(key.default, dict):
        return [f"# {key.name}:", "#   my-name:", *_commented(key.section, "    ")]
    if isinstance(key.default, list):
        return [f"# {key.name}:", "#   -", *_commented(key.section, "    ")]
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
