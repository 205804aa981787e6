import pytest

from tests.repos import Repo


@pytest.fixture
def home(desk, renamed):
    return Repo(desk.home)


def test_the_night_commits_the_queue_and_nothing_else(desk, renamed, home):
    home.git("add", "config.yaml")
    desk.night()
    assert home.git("ls-tree", "-r", "--name-only", "HEAD").split() == ["queue/t0001.md", "traces/2027-03-01.jsonl"]
    desk.run("decide", "merge", "t0001")
    desk.next_night()
    assert home.git("status", "--porcelain", "queue", "config.yaml") == "A  config.yaml"


def test_it_pushes_only_when_asked(desk, home, tmp_path):
    home.git("init", "--bare", str(tmp_path / "backup"))
    home.git("remote", "add", "origin", str(tmp_path / "backup"))
    home.git("config", "push.default", "current")
    desk.night()
    assert home.git("ls-remote", "origin") == ""
    desk.configure(push_home=True)
    desk.next_night()
    assert home.git("rev-parse", "HEAD") in home.git("ls-remote", "origin")


def test_a_hook_that_rejects_the_commit_is_quoted_in_the_note(desk, home):
    home.write(
        {".git/hooks/pre-commit": "#!/bin/sh\necho 'Trailing space found.'\necho 'Mend it first.' >&2\nexit 1\n"}
    )
    (home.path / ".git/hooks/pre-commit").chmod(0o755)
    assert "rejected: Trailing space found. Mend it first." in desk.night().partition("Needs you")[2]
