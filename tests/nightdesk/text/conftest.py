"""One desk whose every name and text is hostile, after one real night. Each test gets a copy of its home."""

import json
import os
import shutil
import time
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from fleet.home import Home
from nightdesk.cli import cli
from nightdesk.server import app
from tests.desk import Desk
from tests.nightdesk.server.page.conftest import _server
from tests.nightdesk.text.hostile import BRANCH, DOCUMENT, FILE, NAME, SHELL, SHORT, TEXT
from tests.repos import Repo

__all__ = ["_server"]

VERIFY = f"sh test.sh #{SHORT}\x1b[41m\ntest -e answer"

_CHILD = """\
cd "$HOME"; cat > "prompt-$NIGHTDESK_ENTRY"; cat said
test -e "outbox-$NIGHTDESK_ENTRY" && cat "outbox-$NIGHTDESK_ENTRY" > "$NIGHTDESK_OUTBOX"
cd "$OLDPWD"; cp -R "$HOME/work/." .
test "$NIGHTDESK_ENTRY" != won || echo 42 > answer
"""


class Screen(Desk):
    def type(self, *args, **env):
        """A command as on a terminal, where click strips no escapes. It may fail, but not by a bug."""
        result = CliRunner().invoke(cli, args, env=self.env() | env, color=True, catch_exceptions=False)
        bugs = self.home / "logs" / "bugs.log"
        assert not bugs.exists(), (args, bugs.read_text())
        return result


class World(NamedTuple):
    desk: Screen
    repo: Repo
    user: os.PathLike
    night: str
    token: str

    def prompt(self, id):
        return (self.user / f"prompt-{id}").read_bytes().decode()


def hostile_repo(path, branch=BRANCH):
    """One document's link has a repair. The other's has none, and its name is not UTF-8."""
    repo = Repo(path)
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    guide = f"{SHELL}.md"
    repo.commit(
        {
            f"{DOCUMENT}.md": "[guide](guide.md)\n",
            f"{DOCUMENT}\udcff.md": "[gone](<-n'[a]\x9b41m.md>)\n",
            "guide.md": "# Guide\n",
            "test.sh": 'cat "$HOME/said"; test -e answer || exit 1\n',
        }
    )
    repo.move("guide.md", guide)
    return repo


def _script_the_child(user):
    (user / "said").write_text(f"{TEXT}\n{FILE.partition(chr(13))[0]}\n")
    (user / "work").mkdir()
    (user / "work" / FILE).write_text(TEXT)
    letters = {
        "stuck": [
            {"verb": "note", "id": "stuck", "text": TEXT},
            {"verb": "propose", "id": "stuck", "text": TEXT},
            {"verb": "add", "drafts": [{"id": "unvouched", "title": TEXT, "verify": VERIFY}]},
            {"verb": "add", "drafts": [{"id": "idea", "title": TEXT, "proposal": True}]},
            {"verb": FILE[30:]},
            {"verb": "add", TEXT: 1, "drafts": [{TEXT: 1}]},
        ],
        "asked": [{"verb": "escalate", "id": "asked", "text": TEXT}],
    }
    for id, lines in letters.items():
        (user / f"outbox-{id}").write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def _by_day(desk):
    """What the workers' verbs act on. Returns the token of `held`."""
    desk.hire(_CHILD, "day")
    for id in ("free", "held", "closed"):
        desk.add("--id", id, "--facts", TEXT, title=TEXT, verify=VERIFY, project=NAME)
    desk.run("decide", "drop", "closed", "--note", TEXT)
    desk.run("attend", "--as", "host", "--", NAME)
    desk.run("add", "--id", "sent", "--project", NAME, "--title", TEXT, "--verify", VERIFY, NIGHTDESK_AS="w")
    rule = {"class": "task", "reason": "fruitless", "decision": "drop", "project": TEXT}
    (desk.home / "rules").mkdir()
    for name in ("mine", FILE):
        (desk.home / "rules" / f"{name}.yaml").write_text(json.dumps(rule))
    return desk.json("claim", "held", "--as", "w")["token"]


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    root = tmp_path_factory.mktemp("text")
    (user := root / "user").mkdir()
    (user / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.invalid\n")
    _script_the_child(user)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GIT_", "NIGHTDESK_", "XDG_"))]:
            patch.delenv(name)
        for name, value in {
            "HOME": user,
            "GIT_CONFIG_NOSYSTEM": 1,
            "NIGHTDESK_OSV": root / "none",
            "TZ": "UTC",
        }.items():
            patch.setenv(name, str(value))
        time.tzset()
        desk, repo = Screen(root / SHORT), hostile_repo(root / f"{SHORT}\nFORGED")
        desk.configure(projects=[{"path": str(repo.path), "name": NAME}, {"path": str(root / f"gone{FILE}")}])
        desk.hire(_CHILD)
        for id in ("won", "stuck", "asked"):
            desk.add(
                "--id", id, "--facts", TEXT, "--protect", f"{DOCUMENT}.md", title=TEXT, verify=VERIFY, project=NAME
            )
        desk.run("note", "won", TEXT)
        (desk.home / "queue" / f"{FILE}.md").write_text(TEXT)
        night = desk.type("night")
        assert night.exit_code == 0, night.output
        token = _by_day(desk)
    yield World(desk, repo, user, night.output, token)
    assert not (user / "ran").exists()


@pytest.fixture
def desk(world, tmp_path, monkeypatch):
    """A copy of the world's desk, on the same repository."""
    desk = Screen(tmp_path / SHORT)
    shutil.copytree(world.desk.home, desk.home, symlinks=True)
    desk.config = dict(world.desk.config)
    monkeypatch.setenv("HOME", str(world.user))
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
    monkeypatch.chdir(tmp_path)
    yield desk
    assert not (world.user / "ran").exists()


@pytest.fixture
def url(desk, _server):
    """Where the page and the remote gate of `desk` are served."""
    current, address = _server
    current["app"] = app.build(Home(desk.home), address)
    desk.configure(page={"url": address})
    return address
