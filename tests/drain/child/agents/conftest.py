import tempfile
from pathlib import Path

import pytest

from fleet.disk import remove_tree
from tests.drain.child.agents.model import Model
from tests.drain.child.agents.rig import Claude, Codex


@pytest.fixture
def tmp_path():
    """A folder on the disk, since Codex's own sandbox hides /dev/shm."""
    folder = Path(tempfile.mkdtemp())
    yield folder
    remove_tree(folder)


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture
def task(desk, repo):
    """The id of a task that is done once the file `answer` holds 42."""
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})
    return desk.add(title="find the answer")


@pytest.fixture(params=[Claude, Codex], ids=["claude", "codex"])
def rig(request, desk, model, task):
    return request.param(desk, model)


@pytest.fixture
def claude(desk, model, task):
    return Claude(desk, model)


@pytest.fixture
def codex(desk, model, task):
    return Codex(desk, model)
