"""The hooks reach a Python however it is started, and keep it out of the owner's clone."""

import pytest

from tests.drain.results.suites import Suite, make_venv, statuses
from tests.tools import need

PROJECT = {
    "src/shop.py": "def total(): return 1\n",
    "test_shop.py": "import shop, unittest\nclass T(unittest.TestCase):\n def test(self): assert shop.total() == 1\n",
    "Makefile": "test:\n\tPYTHONPATH=src python -m unittest\n",
    "tox.ini": "[testenv]\nskip_install = true\nset_env = PYTHONPATH = src\ncommands = python -m unittest\n",
}
PASSED = {"test_shop.T.test": "passed"}
FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path, target=None):
        if name == "shop": return importlib.util.spec_from_file_location(name, "{}/src/shop/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.fixture
def suite(tmp_path, monkeypatch):
    return Suite(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("uv", "PYTHONPATH=src uv run --offline python -m unittest"),
        ("uv", "uv run --offline make test"),
        ("poetry", "VIRTUALENV_NO_SEED=1 poetry run make test"),
        ("tox", "VIRTUALENV_NO_SEED=1 tox -e py"),
    ],
)
def test_behind_a_launcher(suite, monkeypatch, tool, command):
    monkeypatch.setenv("PATH", str(need(tool).parent), prepend=":")
    settings = "[tool.poetry]\npackage-mode = false\n" if tool == "poetry" else ""
    suite.write({"pyproject.toml": f'[project]\nname = "shop"\nversion = "1"\n{settings}'})
    result = suite.run(command, PROJECT)
    assert result.ended.ok, result.ended.tail
    assert statuses(result) == PASSED


@pytest.mark.parametrize("sandbox", ["off", "required"])
def test_a_venvs_python_by_its_path_and_the_venv_is_left_as_it_was(tmp_path, monkeypatch, sandbox):
    suite = Suite(tmp_path, monkeypatch, sandbox)
    site_packages = make_venv(suite.path / ".venv")
    result = suite.run("PYTHONPATH=src .venv/bin/python -X dev -m unittest", PROJECT)
    assert statuses(result) == PASSED
    assert "Warning" not in result.ended.tail
    assert not list(site_packages.iterdir())


def test_runs_share_the_sandboxs_mounts(tmp_path, monkeypatch):
    suite = Suite(tmp_path, monkeypatch, "required")
    assert suite.run("true").ended.ok
    assert suite.run("true").ended.ok
    assert len(suite.sandbox._mounts_by_tools) == 1


def test_reruns_count_once_and_the_hooks_do_not_lower_coverage(suite):
    test = "tries = []\ndef test_a():\n    tries.append(1)\n    assert len(tries) > 1\n"
    program = need("tox").resolve().with_name("pytest")
    options = "-p pytest_cov -p pytest_rerunfailures --reruns 1 --cov --cov-fail-under 100 -W error"
    result = suite.run(f"{program} {options}", {"test_a.py": test})
    assert result.ended.ok, result.ended.tail
    assert statuses(result) == {"test_a.py::test_a": "passed"}


@pytest.mark.parametrize("install", ["{}/src", "import finder"])
def test_an_editable_install_of_the_clone_leads_to_the_checkout(suite, install):
    site_packages = make_venv(suite.clone / ".venv")
    installed = {"shop.pth": install.format(suite.clone), "finder.py": FINDER.format(suite.clone), "library.py": ""}
    suite.write(installed, site_packages)
    suite.write({"src/shop/__init__.py": "WHOSE = 'owner'", "src/shop/old.py": ""}, suite.clone)
    suite.write({"src/shop/__init__.py": "WHOSE = 'work'", "src/shop/new.py": ""})
    python = suite.clone / ".venv/bin/python"
    result = suite.run(f"{python} -c 'import library, shop.new; print(shop.WHOSE); import shop.old'")
    assert result.ended.tail.split().count("work") == 1
    assert "No module named 'shop.old'" in result.ended.tail
    assert result.reports == []
