"""Each kind of plugin has one registry, which its folder and its page of the manual must agree with.

tests/fleet/forges/test_registry.py holds the forges' folder to theirs.
"""

import importlib
import pkgutil
import re
from typing import get_args

import pytest

import lenses
from drain.child import agents
from drain.contract import kinds
from drain.results import runners
from fleet.forges import registry as forge_registry
from gate.model.entry import ContractKind
from lenses.advisory import formats
from lenses.registry import LENSES
from tests.paths import ROOT


def modules_in(package):
    names = [found.name for found in pkgutil.iter_modules(package.__path__)]
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names]


def defining(package, name):
    """The package's modules that have this name, which marks a plugin of its kind."""
    return {module for module in modules_in(package) if name in vars(module)}


def documented(page, heading):
    """The names in backticks in the column of a page's table that has this heading."""
    text = (ROOT / "docs" / page).read_text()
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        head, _, *rows = ([cell.strip() for cell in row.split("|")] for row in table.splitlines())
        if heading in head:
            return {name for row in rows for name in re.findall(r"`([^`]+)`", row[head.index(heading)])}
    raise AssertionError(f"docs/{page} has no table with a column {heading!r}")


def test_every_lens_is_registered_under_its_folders_name():
    in_folder = {lens for lens in defining(lenses, "find") if "CLASSES" in vars(lens)}
    assert {lens.__name__.removeprefix("lenses.").replace("_", "-"): lens for lens in in_folder} == LENSES


def test_every_lock_format_is_registered():
    assert {id(module.FORMAT) for module in defining(formats, "FORMAT")} == set(map(id, formats.FORMATS.values()))


def test_every_agent_is_registered_under_its_modules_name():
    assert {agent.__name__.rpartition(".")[2]: agent for agent in defining(agents, "read_event")} == agents.AGENTS


def test_every_kind_of_contract_is_registered_under_its_modules_name():
    assert {kind.__name__.rpartition(".")[2].replace("_", "-"): kind for kind in modules_in(kinds)} == kinds.KINDS
    assert set(kinds.KINDS) == set(get_args(ContractKind))


def test_every_runner_is_registered_under_its_modules_name():
    assert {runner.__name__.rpartition(".")[2]: runner for runner in defining(runners, "read")} == runners.RUNNERS


@pytest.mark.parametrize(
    ("registry", "page", "heading"),
    [
        (LENSES, "lenses.md", "lens"),
        (formats.FORMATS, "lenses/advisory.md", "format"),
        (agents.AGENTS, "agents.md", "agent"),
        (kinds.KINDS, "contracts.md", "contract"),
        (runners.RUNNERS, "test-results.md", "runner"),
        (forge_registry.KINDS, "forges.md", "kind"),
    ],
)
def test_the_manual_lists_just_what_is_registered(registry, page, heading):
    assert documented(page, heading) == set(registry)


def test_a_line_in_its_registry_is_all_that_the_config_needs_of_an_agent(desk, repo, monkeypatch):
    repo.commit({"README.md": ""})
    desk.configure(workers={"night": {"agent": "Newcomer"}})
    assert "unknown value 'Newcomer'" in desk.run("night", "--dry-run", status=2).stderr
    monkeypatch.setitem(agents.AGENTS, "newcomer", agents.AGENTS["codex"])
    desk.add()
    assert [step["worker"] for step in desk.json("night", "--dry-run")["steps"]] == ["night"]
