"""`make generated`: the files, and the ends of pages, that are made from the schemas and the commands."""

import inspect
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from fleet.config.settings import Section, Settings
from gate.model.events import AnyEvent
from nightdesk.cli import cli
from nightdesk.setup import example

ROOT = Path(__file__).parent.parent
MARK = "<!-- `make generated` writes the rest of this page. -->\n"
_SHARED_BY = 5


def generated() -> dict[str, str]:
    """The text that each file should have."""
    site = example.Enrolment({"path": "~/code/site"}, {"check": "make test"})
    return {
        "config/config.example.yaml": example.with_projects(example.starter(), [site]),
        "config/config.schema.json": _json(_config_schema()),
        "traces/events.schema.json": _json(msgspec.json.schema(AnyEvent)),
        "docs/config.md": _page("docs/config.md", key_tables(Settings)),
        "docs/commands.md": _page("docs/commands.md", command_sections(cli)),
    }


def _page(name: str, blocks: Iterator[str]) -> str:
    by_hand = (ROOT / name).read_text(encoding="utf-8").partition(MARK)[0]
    return by_hand + MARK + "".join(f"\n{block}\n" for block in blocks)


def _json(schema: dict[str, Any]) -> str:
    text = json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2)
    return text.replace(r'\\Z"', '$"') + "\n"  # JSON Schema's patterns are JavaScript's, which lack \Z


def _config_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Settings)
    for _, section in _sections(Settings):
        if hasattr(section, "shorthand"):
            schema["$defs"][section.__name__]["type"] = ["object", "string"]
    return schema


def _sections(section: type[Section], path: str = "") -> Iterator[tuple[str, type[Section]]]:
    yield path, section
    for key in example.keys(section):
        if key.section:
            suffix = ".NAME" if isinstance(key.default, dict) else ""
            yield from _sections(key.section, f"{path}.{key.name}{suffix}".lstrip("."))


def key_tables(top: type[Section]) -> Iterator[str]:
    first: dict[type[Section], str] = {}
    for path, section in _sections(top):
        yield f"### `{path}`" if path else "### The top level"
        if first.setdefault(section, path) != path:
            yield f"The same keys as `{first[section]}`."
        else:
            rows = [[f"`{key.name}`", _default(key), key.description] for key in example.keys(section)]
            yield _table(["key", "default", "meaning"], rows)


def _default(key: example.ConfigKey) -> str:
    if key.required:
        return "required"
    return "" if key.section or key.default in (None, "") else f"`{example.spell(key.default)}`"


def command_sections(group: click.Group) -> Iterator[str]:
    """An option that many commands share is described once."""
    top = click.Context(group)
    commands = filter(None, (group.get_command(top, name) for name in group.list_commands(top)))
    options = {command: _options(command) for command in commands}
    uses = Counter(option for each in options.values() for option in each)
    shared = [option for option, count in uses.most_common() if count >= _SHARED_BY]
    yield "### Shared options"
    yield _table(["option", "meaning"], [list(option) for option in shared])
    for command, each in options.items():
        usage = command.collect_usage_pieces(click.Context(command))
        yield f"### `{command.name}`"
        yield f"```text\n{' '.join(['nightdesk', str(command.name), *usage])}\n```"
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            yield f"```text{paragraph[1:]}\n```" if paragraph.startswith("\b") else paragraph
        if own := [list(option) for option in each if option not in shared]:
            yield _table(["option", "meaning"], own)
        if also := [option[0] for option in each if option in shared]:
            yield f"Also {', '.join(also)}."


def _options(command: click.Command) -> list[tuple[str, str]]:
    options = (param for param in command.params if isinstance(param, click.Option) and param.name != "home")
    records = filter(None, (option.get_help_record(click.Context(command)) for option in options))
    return [(f"`{flags}`", text) for flags, text in records]


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in [head, *rows]]
    return "\n".join([lines[0], "|" + "---|" * len(head), *lines[1:]])


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, encoding="utf-8")
