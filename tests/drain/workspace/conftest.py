import os

import pytest

from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import open_workspace
from fleet.config.settings import Project, Settings
from fleet.home import Home
from tests.tools import need


@pytest.fixture
def home(tmp_path, request):
    home = Home(tmp_path / getattr(request, "param", "home"))
    home.create()
    return home


@pytest.fixture
def workspace_of(home, monkeypatch):
    """Opens a workspace on a repository's base as it is now. Keys go to the project."""

    def open_one(repo, sandbox="off", **keys):
        if sandbox != "off":
            monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{need('bwrap').parent}")
        project = Project(**{"name": repo.path.name, "path": str(repo.path), **keys})
        settings = Settings(sandbox=sandbox, projects=[project])
        context = RunContext(home, settings)
        if sandbox != "off" and not context.sandbox.active:
            pytest.skip(context.sandbox.why_inactive)
        return open_workspace(context, Base.sync(home, settings, project), "test")

    return open_one


def output(workspace, checkout, command):
    ended = workspace.shell("test", command, checkout)
    assert ended.ok, ended.tail
    return ended.tail.strip()
