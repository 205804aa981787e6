import pytest

from fleet.home import Home
from nightdesk.server import app
from tests.nightdesk.server.page.conftest import _server

__all__ = ["_server"]


@pytest.fixture
def url(desk, _server, monkeypatch):
    current, address = _server[0], _server[1].rstrip("/")
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
    current["app"] = app.build(Home(desk.home), f"{address}/desk")
    return address


@pytest.fixture
def far(desk, url, tmp_path):
    """Runs a command as the worker `far`, on a machine with no home."""
    token = desk.json("token", "issue", "far")["token"]
    world = {"NIGHTDESK_HOME": str(tmp_path / "nowhere"), "NIGHTDESK_REMOTE": url, "NIGHTDESK_TOKEN": token}

    def run(*args, **options):
        return desk.run(*args, **world | options)

    run.token, run.world, run.headers = token, world, {"Authorization": f"Bearer {token}"}
    yield run
    assert not (tmp_path / "nowhere").exists()


@pytest.fixture
def task(desk, repo):
    """The id of a task that is done once the file `answer` holds 42."""
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})
    return desk.add(title="find the answer")
