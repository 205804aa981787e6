import re
from typing import get_args
from urllib.parse import unquote, urlsplit

import click
import jinja2.meta
import jinja2.nodes
import pytest

from brief.details import Details
from brief.model import Facts
from gate.model.events import Reason
from nightdesk.cli import COMMANDS, cli
from scripts.generate import ROOT
from tests.docs import pages, shell

PACKAGES = ["nightdesk", "lenses", "drain", "brief", "gate", "fleet"]
FOLDERS = [*PACKAGES, "config", "traces", "scripts", "benchmarks", "tests", "docs"]
each_page = pytest.mark.parametrize("name", pages.PAGES)


def targets(name):
    """Each relative link's file and anchor."""
    page = pages.read(name)
    for link in map(urlsplit, page.links):
        if not link.scheme:
            yield (page.path.parent / unquote(link.path)).resolve() if link.path else page.path, link.fragment


@each_page
def test_every_link_and_anchor_resolves(name):
    for path, anchor in targets(name):
        assert path.exists(), path
        assert not anchor or anchor in pages.read(str(path.relative_to(ROOT))).anchors, f"{path.name}#{anchor}"


@each_page
def test_the_commands_flags_and_source_files_that_the_prose_names_exist(name):
    spans = pages.read(name).spans
    assert [span for span in spans if shell.unknown_words(span)] == []
    ours = rf"({'|'.join([*PACKAGES, 'scripts', 'benchmarks'])})/[\w/.]+\.(py|j2|txt)"
    assert [span for span in spans if re.fullmatch(ours, span) and not (ROOT / span).exists()] == []


def test_every_page_can_be_reached_from_the_readme():
    listed = {path for name in ("README.md", "docs/lenses.md") for path, _ in targets(name)}
    assert {ROOT / name for name in pages.PAGES} - listed == {ROOT / "README.md"}


def test_the_map_names_only_what_exists_and_every_package():
    paths = [span for span in pages.read("docs/source.md").spans if span.partition("/")[0] in FOLDERS and "/" in span]
    assert [path for path in paths if not (ROOT / path).exists()] == []
    packages = [init.parent for top in PACKAGES if top != "lenses" for init in (ROOT / top).glob("*/__init__.py")]
    assert {f"{path.relative_to(ROOT)}/" for path in [*packages, *(ROOT / name for name in FOLDERS)]} <= set(paths)


def test_every_make_target_is_described():
    spans = pages.read("docs/testing.md").spans
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {f"make {target}" for target in targets} == {span for span in spans if span.startswith("make ")}


def test_every_variable_that_the_source_reads_is_described():
    paths = [path for top in PACKAGES for path in (ROOT / top).rglob("*.py")]
    runner_hooks = ROOT / "drain/results"  # Their variables only carry messages from one hook to another.
    source = "".join(path.read_text() for path in paths if not path.is_relative_to(runner_hooks))
    variable = r"\bNIGHTDESK_[A-Z_]+"
    assert set(re.findall(variable, source)) == set(re.findall(variable, (ROOT / "docs/commands.md").read_text()))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("docs/note.md", Facts.__struct_fields__),
        ("docs/note.md", Details.__struct_fields__),
        ("docs/queue.md", get_args(Reason)),
    ],
)
def test_a_list_written_by_hand_leaves_nothing_out(name, words):
    assert words and set(words) - set(pages.read(name).spans) == set()


def test_the_commands_page_lists_every_command_once():
    listed = re.findall(r"^- `([a-z]+)`: ", (ROOT / "docs/commands.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_describes_every_flag_since_the_manual_does_not(name):
    command = cli.get_command(click.Context(cli), name)
    options = [param for param in command.params if isinstance(param, click.Option) and not param.hidden]
    assert [option.name for option in options if not option.help] == []


def test_every_variable_of_the_prompt_is_described():
    environment = jinja2.Environment()
    environment.filters.update(quoted=str, data=str)
    template = environment.parse((ROOT / "drain/child/templates/prompt.txt.j2").read_text())
    its_own = {assignment.target.name for assignment in template.find_all(jinja2.nodes.Assign)}
    variables = jinja2.meta.find_undeclared_variables(template) - its_own
    assert variables and variables - set(pages.read("docs/agents.md").spans) == set()
