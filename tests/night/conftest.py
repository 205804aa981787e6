import pytest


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
