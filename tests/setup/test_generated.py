import re
from typing import Annotated

import click
from msgspec import Meta

from fleet import config, settings
from fleet.home import Home
from scripts.generate import ROOT, command_sections, generated, key_tables


def test_the_generated_files_are_up_to_date():
    stale = [name for name, text in generated().items() if (ROOT / name).read_text() != text]
    assert not stale, "run `make generated`"


def test_the_example_configs_are_valid(tmp_path):
    example = (ROOT / "config/config.example.yaml").read_text()
    in_docs = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/config.md").read_text(), re.DOTALL)[1]
    for text in (example, in_docs):
        assert config.parse(text, Home(tmp_path)).projects[0].name == "site"


def test_a_new_section_gets_its_table():
    class Inner(settings.Section):
        port: Annotated[int, Meta(description="Either a|b.")] = 80

    class Outer(settings.Section):
        servers: Annotated[dict[str, Inner], Meta(description="Servers.")] = {}

    *_, heading, table = key_tables(Outer)
    assert heading == "### `servers.NAME`"
    assert table.endswith(r"| `port` | `80` | Either a\|b. |")


def test_a_nested_command_gets_its_section():
    leaf = click.Command("accept", help="Accept it.", params=[click.Option(["--now"], is_flag=True, help="At once.")])
    top = click.Group(commands=[click.Group("rules", [leaf], help="Rules.")])
    page = "\n".join(command_sections(click.Context(top)))
    assert "### `rules accept`" in page
    assert "| `--now` | At once. |" in page
