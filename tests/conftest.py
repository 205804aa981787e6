import os
import signal
import time

import pytest

from tests.desk import Desk
from tests.repos import Repo

pytest_plugins = ["tests.speed"]

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it, and so would every child.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly server, desk or build run in one process, so that it is set up once."""
    if not os.environ.get("THOROUGH"):
        leave_exhaustive_examples(items)
    if not os.environ.get("NEED_ALL_TOOLS"):
        leave_slow_tests(items)
    for item in items:
        if "gitea" in item.fixturenames or "[gitea" in item.name:
            item.add_marker(pytest.mark.xdist_group("gitea"))
        elif item.path.name == "test_go.py":
            item.add_marker(pytest.mark.xdist_group("go"))
        elif item.path.parent.name in ("text", "cluster", "page"):
            item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


def leave_exhaustive_examples(items):
    """Leave out the examples that a test's mark names. Its others prove the same rule."""
    for item in items:
        mark = item.get_closest_marker("exhaustive")
        if mark and any(word in item.callspec.id for word in mark.args):
            item.add_marker(pytest.mark.skip(reason="a further example; THOROUGH=1 runs it"))


def leave_slow_tests(items):
    """Leave the marked tests to CI. Where a whole file is marked, its first test runs unless it has a mark too."""
    seen_files = set()
    for item in items:
        is_marked = any(mark.name == "slow" for mark in item.own_markers)
        if is_marked or (item.path in seen_files and item.parent.get_closest_marker("slow")):
            item.add_marker(pytest.mark.skip(reason="slow; NEED_ALL_TOOLS=1 runs it"))
        seen_files.add(item.path)


@pytest.fixture(autouse=True)
def _own_world(tmp_path_factory, monkeypatch):
    """No test sees the developer's home, git settings or desk."""
    user = tmp_path_factory.mktemp("user")
    (user / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.invalid\n")
    for name in list(os.environ):
        if name.startswith(("GIT_", "NIGHTDESK_", "XDG_")) and not name.startswith("GIT_SSL"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("NIGHTDESK_OSV", str(user / "no-advisories"))
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(request, monkeypatch):
    """Only tests/faults/ is about what survives a crash, so elsewhere a sync would only cost time."""
    if request.path.parent.name != "faults":
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def repo(tmp_path):
    """A repository with no commits."""
    return Repo(tmp_path / "site")


@pytest.fixture
def desk(tmp_path, repo):
    """A desk whose one project, `site`, is `repo`."""
    desk = Desk(tmp_path / "home")
    desk.enrol(repo)
    return desk


@pytest.fixture
def renamed(repo):
    """README.md links to a page that has been renamed."""
    repo.commit(
        {"README.md": "# Site\n\nSee [the guide](docs/guide.md#start).\n", "docs/guide.md": "# Start\n\nHere.\n"}
    )
    repo.move("docs/guide.md", "docs/manual.md")
    return repo


@pytest.fixture
def task(desk, repo):
    """The id of a task that is done once the file `answer` holds 42."""
    repo.commit({"README.md": "# Site\n", "answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})
    return desk.add(title="find the answer")
