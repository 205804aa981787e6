from typing import Annotated

from msgspec import Meta

from fleet.config import settings
from fleet.home import Home
from nightdesk.runtime import config
from scripts.generate import ROOT, config_key_blocks, generated_files


def test_the_generated_files_are_up_to_date():
    stale = [name for name, text in generated_files().items() if (ROOT / name).read_text() != text]
    assert not stale, "run `make generated`"


def test_the_example_config_is_valid(tmp_path):
    example = (ROOT / "config/config.example.yaml").read_text()
    assert config.parse(example, Home(tmp_path)).projects[0].name == "site"


def test_a_new_section_gets_its_list_of_keys():
    class Inner(settings.Section):
        port: Annotated[int, Meta(description="The port.")] = 80

    class Outer(settings.Section):
        servers: Annotated[dict[str, Inner], Meta(description="Servers.")] = {}

    *_, heading, keys = config_key_blocks(Outer)
    assert heading == "## `servers.NAME`"
    assert keys == "- `port` (`80`): The port."
