import pytest

from tests.desk import Desk


@pytest.fixture
def fresh(tmp_path):
    """A desk whose home does not exist yet."""
    return Desk(tmp_path / "new home")
