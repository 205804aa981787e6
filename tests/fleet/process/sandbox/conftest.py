import os
import shutil
from pathlib import Path

import pytest

from tests.tools import need


@pytest.fixture
def on_path(monkeypatch):
    return lambda folder: monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def task(desk, repo):
    """The id of a task that is done once the file `answer` holds 42."""
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})
    return desk.add()


@pytest.fixture
def with_sandbox(tmp_path, on_path):
    """The real bwrap and slirp4netns are on the PATH."""
    (tmp_path / "bwrap-only").mkdir()
    for name in ("bwrap", "slirp4netns"):
        (tmp_path / "bwrap-only" / name).symlink_to(need(name).resolve())
    on_path(tmp_path / "bwrap-only")


@pytest.fixture
def boxed(desk, with_sandbox):
    """The desk, with the sandbox and the default mode."""
    del desk.config["sandbox"]
    desk.configure()
    return desk


@pytest.fixture
def bare(desk, tmp_path, monkeypatch):
    """The desk, with the default mode and a PATH that has no bwrap."""
    (tmp_path / "few").mkdir()
    for name in ("git", "sh", "cat", "touch", "rm"):
        (tmp_path / "few" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path / "few"))
    desk.configure(sandbox="auto")
    return desk


@pytest.fixture
def user():
    """The test's own HOME."""
    return Path.home()
