"""`make generated`: write the files that are made from the config's schema, the events and the commands.

The config and command pages start with text that a person writes. Only what follows `MARK` in them is generated.
"""

import inspect
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from fleet.config.settings import Section, Settings
from gate.model.events import AnyEvent
from nightdesk.cli import GROUPS, cli
from nightdesk.setup import example

ROOT = Path(__file__).parent.parent
MARK = "<!-- `make generated` writes the rest of this page. -->\n"
_SCHEMA_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def generated_files() -> dict[str, str]:
    """Return the text that each generated file should have, by its path from the repository's root."""
    site = example.Enrolment(keys={"path": "~/code/site"}, suggested={"check": "make test"})
    return {
        "config/config.example.yaml": example.with_projects(example.annotated_config(), [site]),
        "config/config.schema.json": _format_schema(_config_schema()),
        "traces/events.schema.json": _format_schema(msgspec.json.schema(AnyEvent)),
        "docs/config.md": _complete_page("docs/config.md", config_key_blocks(Settings)),
        "docs/commands.md": _complete_page("docs/commands.md", _command_blocks()),
    }


def _complete_page(path: str, blocks: Iterable[str]) -> str:
    """Return the page's written start, followed by these Markdown blocks."""
    page = (ROOT / path).read_text(encoding="utf-8")
    written_start = page.partition(MARK)[0]
    generated_end = "".join(f"\n{block}\n" for block in blocks)
    return written_start + MARK + generated_end


def _format_schema(schema: dict[str, Any]) -> str:
    """Return the text of a JSON Schema file."""
    text = json.dumps({"$schema": _SCHEMA_DIALECT, **schema}, indent=2)
    return text.replace(r'\\Z"', '$"') + "\n"  # JSON Schema's patterns are JavaScript's, which lack \Z.


def _config_schema() -> dict[str, Any]:
    """Return the config's JSON Schema. A section with a shorthand, such as a project's path, may also be a string."""
    schema = msgspec.json.schema(Settings)
    for _, section in _walk_sections(Settings):
        if hasattr(section, "shorthand"):
            schema["$defs"][section.__name__]["type"] = ["object", "string"]
    return schema


def _walk_sections(section: type[Section], path: str = "") -> Iterator[tuple[str, type[Section]]]:
    """Yield this section of the config and each one inside it, with a dotted path such as `workers.NAME`."""
    yield path, section
    for key in example.keys(section):
        if key.section is None:
            continue
        inner_path = f"{path}.{key.name}" if path else key.name
        if isinstance(key.default, dict):
            inner_path += ".NAME"
        yield from _walk_sections(key.section, inner_path)


def config_key_blocks(top: type[Section]) -> Iterator[str]:
    """Yield a heading and a list of keys for each section. A section that is used twice is described once."""
    described_at: dict[type[Section], str] = {}
    for path, section in _walk_sections(top):
        yield f"## `{path}`" if path else "## The top level"
        if section in described_at:
            yield f"The same keys as `{described_at[section]}`."
            continue
        described_at[section] = path
        yield "\n".join(_describe_key(key) for key in example.keys(section))


def _describe_key(key: example.ConfigKey) -> str:
    """Return a list item with the key's name, its default if it has one, and its meaning."""
    if key.required:
        default = " (required)"
    elif key.section or key.default in (None, "", [], {}):
        default = ""
    else:
        default = f" (`{example.spell(key.default)}`)"
    return f"- `{key.name}`{default}: {key.description}"


def _command_blocks() -> Iterator[str]:
    """Yield a heading and a list of commands for each group that `--help` shows."""
    for title, names in GROUPS.items():
        yield f"## {title}"
        yield "\n".join(_describe_command(name) for name in names)


def _describe_command(name: str) -> str:
    """Return a list item with the command's name and the first sentence of its help."""
    command = cli.get_command(click.Context(cli), name)
    assert command is not None and command.help
    first_paragraph = inspect.cleandoc(command.help).partition("\n\n")[0]
    first_sentence = first_paragraph.replace("\n", " ").partition(". ")[0]
    return f"- `{name}`: {first_sentence.removesuffix('.')}."


def main() -> None:
    for path, text in generated_files().items():
        (ROOT / path).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
