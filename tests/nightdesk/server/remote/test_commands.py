import json
import re
import shutil
import subprocess

import pytest

from tests.desk import Desk
from tests.repos import Repo

TEXT = '-h "é" <b> $(date) {"a": 1}\n## Result'
DAY = [
    (0, "add", "--project", "site", "--title", "second é", "--verify", "sh test.sh", "--facts", TEXT, "--lock", "a"),
    (2, "add", "--project", "sight", "--title", "x", "--verify", "sh test.sh"),
    (3, "add", "--project", "site", "--title", "x", "--verify", "true"),
    (0, "list"),
    (0, "list", "--ready", "--json"),
    (2, "list", "--project", "sight"),
    (3, "show", "../config"),
    (0, "attend", "site"),
    (0, "inbox"),
    (0, "reply", "t0002", "later", "--decline"),
    (3, "reply", "t0002", "sooner"),
    (3, "accept"),
    (0, "claim", "t0001", "--lease", "2h"),
    (3, "claim"),
    (0, "renew", "t0001", "--token", "TOKEN"),
    (3, "note", "t0001", "x", "--token", "far.00"),
    (3, "note", "t0001", "x", "--token", "TOKEN", "--if-version", "1"),
    (0, "note", "t0001", TEXT, "--token", "TOKEN"),
    (0, "propose", "t0001", "a plan", "--token", "TOKEN", "--json"),
    (0, "release", "t0001", "--token", "TOKEN"),
    (0, "claim", "t0001"),
    (0, "escalate", "t0001", "which answer?", "--token", "TOKEN"),
    (0, "show", "t0001"),
    (0, "show", "t0001", "--json"),
    (0, "ask", "--project", "site", "--title", "help", "--verify", "sh test.sh", "--wait", "1s"),
]


def live_a_day(run):
    token, said = "", []
    for status, *words in DAY:
        result = run(*(token if word == "TOKEN" else word for word in words), status=status)
        token = next(iter(re.findall(r"token: (\S+)", result.stdout)), token)
        said.append((words, re.sub(r"token: \S+|[T ]\d\d:\d\d(:\d\d)?", "", result.stdout), result.stderr))
    return said


def test_a_remote_worker_sees_what_a_local_one_does(desk, task, far, tmp_path):
    far("attend", "site")
    desk.run("ask", "--project", "site", "--title", "look", "--verify", "sh test.sh", "--as", "near")
    twin = Desk(shutil.copytree(desk.home, tmp_path / "twin"))
    assert live_a_day(far) == live_a_day(lambda *words, status: twin.run(*words, status=status, NIGHTDESK_AS="far"))


@pytest.mark.parametrize(
    "words", [["decide"], ["token", "list"], ["night"], ["rank", "t0001", "1"], ["work", "--as", "a"]]
)
def test_other_commands_refuse_a_remote_desk(desk, far, url, words):
    for result in (
        far(*words, status=3),
        desk.run(*words, "--remote", url, status=3),
        desk.run("--remote", url, *words, status=3),
    ):
        assert "only on the desk's own machine" in result.stderr


def test_without_a_lease_token_a_remote_worker_is_not_the_owner(desk, task, far):
    desk.run("claim", task, "--as", "near")
    for words in (["release", task], ["note", task, "x"], ["escalate", task, "x"]):
        assert "far gave no token" in far(*words, status=3).stderr


@pytest.fixture
def elsewhere(repo, task, tmp_path):
    repo.git("clone", "-q", ".", str(tmp_path / "elsewhere"))
    clone = Repo(tmp_path / "elsewhere")
    clone.git("switch", "-c", "work")
    clone.commit({"answer": "42"})
    clone.git("bundle", "create", str(tmp_path / "work.bundle"), "main..work")
    return clone


@pytest.mark.parametrize("way", ["bundle", "push"])
def test_work_done_elsewhere_is_verified_at_the_desk(desk, repo, task, far, elsewhere, tmp_path, way):
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "shared.git"))
    repo.git("remote", "add", "origin", str(tmp_path / "shared.git"))
    elsewhere.git("push", str(tmp_path / "shared.git"), "work")
    token = json.loads(far("claim", "--json").stdout)["token"]
    assert "verify exited 1" in far("finish", task, "--token", token, status=3).stderr
    flags = ["--bundle", tmp_path / "work.bundle"] if way == "bundle" else ["--rev", "work"]
    far("finish", task, "--token", token, *flags)
    assert repo.blob(desk.show(task)["branch"], "answer") == b"42"


def test_a_remote_worker_cannot_hand_in_the_owners_own_branch(repo, task, far, elsewhere, tmp_path):
    repo.git("switch", "-c", "private")
    commit = repo.commit({"answer": "42", "diary": "mine"})
    repo.git("switch", "main")
    finish = ["finish", task, "--token", json.loads(far("claim", "--json").stdout)["token"]]
    for rev in ("private", commit):
        assert "push it" in far(*finish, "--rev", rev, status=2).stderr
        assert "holds work" in far(*finish, "--rev", rev, "--bundle", tmp_path / "work.bundle", status=2).stderr
    assert "bundle cannot be used" in far(*finish, "--bundle", repo.path / "answer", status=2).stderr


def test_the_id_of_a_private_object_does_not_stand_for_it(desk, repo, task, far, elsewhere, tmp_path):
    repo.git("remote", "add", "origin", str(elsewhere.path))
    repo.git("switch", "-c", "private")
    private = repo.commit({"answer": "42", "diary": "mine"})
    repo.git("switch", "main")
    diary = repo.git("rev-parse", "private:diary")
    finish = ["finish", task, "--token", json.loads(far("claim", "--json").stdout)["token"]]
    assert "push it" in far(*finish, "--rev", private, status=2).stderr

    elsewhere.git("update-index", "--add", "--cacheinfo", f"100644,{diary},copy")
    tree = elsewhere.git("write-tree", "--missing-ok")
    naming = elsewhere.git("commit-tree", "-p", "main", "-m", "Work", tree)
    objects = f"{naming}\n{tree}\n".encode()
    pack = subprocess.check_output(["git", "pack-objects", "-q", "--stdout"], input=objects, cwd=elsewhere.path)
    for head in (private, naming):
        (tmp_path / "ids.bundle").write_bytes(f"# v2 git bundle\n{head} refs/heads/work\n\n".encode() + pack)
        assert "bundle cannot be used" in far(*finish, "--bundle", tmp_path / "ids.bundle", status=2).stderr
    assert desk.show(task)["state"] != "review"
    far(*finish, "--rev", elsewhere.git("rev-parse", "work"))


def test_a_remote_workers_verify_waits_for_approval_where_there_is_no_sandbox(desk, task, far, tmp_path):
    mark = tmp_path / "ran"
    verify = ["--verify", f"touch {mark}", "--weak-verify"]
    id = far("add", "--project", "site", "--title", "x", *verify).stdout.strip()
    finish = ["finish", id, "--token", json.loads(far("claim", id, "--json").stdout)["token"]]
    assert "approval" in far(*finish, status=3).stderr
    assert not mark.exists()
    desk.run("decide", "approve", id)
    far(*finish)
    assert mark.exists()
