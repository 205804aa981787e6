"""A folder of files in which `run_suite` runs real commands."""

import os
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from drain.results.run import run_suite
from drain.workspace.workspace import Workspace
from fleet.config.settings import Project, Settings
from fleet.process.log import Log
from fleet.process.sandbox import Sandbox
from fleet.secrets.mask import Mask
from tests.tools import need


class Suite:
    """`path` is the checkout, and `clone` the owner's. This Python, with its pytest, is first on PATH."""

    def __init__(self, folder, monkeypatch, sandbox="off", **project_keys):
        tools = [need("bwrap").parent] if sandbox != "off" else []
        monkeypatch.setenv("PATH", os.pathsep.join(map(str, [Path(sys.executable).parent, *tools, os.defpath])))
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # Loading the installed plugins triples the time.
        self.clone = folder / "clone"
        self.path = folder / "try" / "checkout-1"
        for path in (self.clone, self.path, folder / "try" / "tmp"):
            path.mkdir(parents=True)
        project = Project(path=str(self.clone), env=["PYTEST_DISABLE_PLUGIN_AUTOLOAD"], **project_keys)
        self.sandbox = Sandbox(Settings(sandbox=sandbox, projects=[project]), folder / "desk")
        if sandbox != "off" and not self.sandbox.active:
            pytest.skip(self.sandbox.why_inactive)
        mirror = SimpleNamespace(path=folder / "mirror")
        log = Log(folder / "log", Mask(()))
        self._workspace = Workspace(project, mirror, "main", folder / "try", log, self.sandbox, lambda: None)

    def write(self, files, root=None):
        for name, text in files.items():
            path = (root or self.path) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def run(self, command, files=None, only=None):
        self.write(files or {})
        return run_suite(self._workspace, "check", command, SimpleNamespace(path=self.path), only)


def make_venv(path):
    """Make an empty venv, and return its site-packages."""
    venv.create(path, symlinks=True)
    return next(path.glob("lib/*/site-packages"))


def statuses(result):
    assert result.problem is None, result.ended.tail
    found = {case.id: case.status for case in result.cases}
    assert len(found) == len(result.cases)
    return found
