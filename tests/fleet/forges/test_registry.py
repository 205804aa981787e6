"""A forge is one module and one line in the registry."""

import pkgutil
import subprocess
import sys
from importlib import import_module
from inspect import isabstract

import pytest

from fleet import forges
from fleet.forges.adapter import Adapter
from fleet.forges.registry import KINDS, ForgeKind, recognise


def test_the_registry_and_the_folder_hold_the_same_adapters():
    in_folder = set()
    for module in pkgutil.iter_modules(forges.__path__, "fleet.forges."):
        for value in vars(import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, Adapter) and not isabstract(value):
                in_folder.add(value)
    assert in_folder == {kind.load_adapter() for kind in KINDS.values()}


def test_one_line_makes_a_forge_known_by_its_name_and_its_hosts(monkeypatch):
    line = ForgeKind("gitea:Gitea", hosts=("*.code.invalid",), ssh_hosts={"ssh.invalid": "eu.code.invalid"})
    monkeypatch.setitem(KINDS, "gogs", line)
    assert recognise("gogs.invalid") == recognise("us.code.invalid") == "gogs"
    assert forges.connect("git@ssh.invalid:o/r.git", {}).api.root == "https://eu.code.invalid/api/v1"


@pytest.mark.parametrize(
    ("host", "kind"),
    [("gitlab.ghe.com", "github"), ("salsa.debian.org", "gitlab"), ("ghe.com", None), ("notgithub.invalid", None)],
)
def test_a_listed_host_outranks_a_word_in_its_name(host, kind):
    assert recognise(host) == kind


def test_httpx_is_imported_only_once_a_forge_is_used():
    code = """
import sys
from fleet.forges import connect, registry
connect("/srv/site.git", {})
print(registry.recognise("github.invalid"), "httpx" in sys.modules)
connect("https://github.invalid/o/r", {})
print("httpx" in sys.modules)
"""
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["github", "False", "True"]
