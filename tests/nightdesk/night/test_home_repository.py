import pytest

from tests.fleet.secrets.made_up import github_token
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


@pytest.fixture
def backed_up(desk, home, tmp_path):
    home.git("init", "--bare", str(tmp_path / "backup"))
    home.git("remote", "add", "origin", str(tmp_path / "backup"))
    home.git("config", "push.default", "current")
    desk.configure(push_home=True)
    return home


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [("secrets.env", "# none yet\n", "secrets.env, which is private"), ("todo", github_token(), "a GitHub token")],
    ids=["file", "token"],
)
def test_a_secret_in_the_owners_own_commits_stops_the_push(desk, backed_up, name, text, said):
    backed_up.commit({name: text})
    backed_up.git("rm", "-q", name)
    backed_up.git("commit", "-m", "Remove it")
    assert said in " ".join(desk.night().split())
    assert backed_up.git("ls-remote", "origin") == ""


def test_a_private_file_that_a_hook_adds_is_not_committed(desk, backed_up):
    backed_up.write({"page.key": "0" * 64, ".git/hooks/pre-commit": "#!/bin/sh\ngit add -f page.key\n"})
    (backed_up.path / ".git/hooks/pre-commit").chmod(0o755)
    assert "taken back" in desk.night()
    assert "page.key" not in backed_up.git("log", "--all", "--name-only")
    assert "page.key" not in backed_up.git("status", "--porcelain")


def test_any_command_makes_a_home_private(desk, home):
    desk.home.chmod(0o755)
    desk.run("list")
    assert desk.home.stat().st_mode & 0o777 == 0o700
