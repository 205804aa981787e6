import pytest

from tests.fleet.forges.gitea import serve
from tests.tools import need


@pytest.fixture(scope="session")
def gitea():
    with serve(need("gitea")) as server:
        yield server
