import pytest

from tests.repos import Repo


@pytest.fixture
def desk(desk, repo, tmp_path):
    """Two projects, `site` and `api`."""
    for each in (repo, Repo(tmp_path / "api")):
        each.commit({"test.sh": "test -e mended\n"})
        desk.enrol(each)
    return desk
