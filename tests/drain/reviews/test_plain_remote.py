"""Pushing to a remote that is no forge."""

import pytest

from fleet.git.command import GitError
from tests.fleet.secrets.made_up import letters
from tests.repos import Repo

pytestmark = pytest.mark.slow


@pytest.fixture
def origin(desk, repo, tmp_path):
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})
    repo.git("clone", "--bare", ".", str(tmp_path / "origin" / ".git"))
    repo.git("remote", "add", "origin", "../origin/.git")
    repo.git("fetch", "origin")
    desk.configure(push=True)
    desk.hire("echo 42 > answer")
    desk.add()
    return Repo(tmp_path / "origin")


@pytest.fixture
def refusal(origin):
    """The hook by which the remote refuses every push."""
    hook = origin.path / ".git/hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho closed for the night\nexit 1\n")
    hook.chmod(0o755)
    return hook


@pytest.mark.parametrize("place", ["path", "url"])
def test_the_remote_gets_the_branch_and_deleting_it_drops_the_entry(desk, repo, origin, place):
    if place == "url":
        desk.configure(projects=[{"url": str(origin.path), "name": "site"}])
    desk.night()
    [branch] = origin.branches()
    assert (origin.blob(branch, "answer"), repo.branches()) == (b"42\n", [])
    origin.git("branch", "-D", branch)
    desk.next_night()
    assert (desk.show("t0001")["state"], origin.branches()) == ("dropped", [])


def test_a_local_review_stays_local_when_pushing_is_turned_on(desk, repo, origin):
    desk.configure(push=False)
    repo.commit({"private": ""})
    desk.night()
    desk.configure(push=True)
    desk.next_night()
    desk.run("decide", "merge", "t0001")
    assert ((repo.path / "answer").read_text(), origin.branches()) == ("42\n", [])


def test_undelivered_work_becomes_a_local_branch_when_pushing_is_turned_off(desk, repo, origin, refusal):
    assert "closed for the night" in desk.night()
    refusal.unlink()
    desk.configure(push=False)
    desk.next_night()
    assert (repo.blob(repo.branches()[0], "answer"), origin.branches()) == (b"42\n", [])


def test_a_name_that_was_taken_meanwhile_is_left_alone(desk, origin, refusal):
    desk.night()
    refusal.unlink()
    taken = desk.show("t0001")["branch"]
    origin.git("branch", taken, "main")
    desk.next_night()
    assert origin.blob(taken, "answer") == b"41\n"
    assert origin.blob(desk.show("t0001")["branch"], "answer") == b"42\n"


def test_a_remote_that_is_down_changes_no_review(desk, origin, tmp_path):
    desk.night()
    origin.path.rename(tmp_path / "away")
    assert desk.next_night().count("site: git ls-remote failed") == 1
    assert desk.show("t0001")["state"] == "review"


def test_finish_publishes_neither_unpushed_commits_nor_the_workers_messages(desk, repo, origin):
    repo.commit({"private": ""})
    repo.git("switch", "-c", "work")
    repo.commit({"answer": "42\n"}, message="Fixes #1")
    finish = ("finish", "t0001", "--token", desk.json("claim", "--as", "me")["token"], "--rev", "work")
    assert "never publishes" in desk.run(*finish, status=3).stderr
    repo.git("rebase", "--onto", "origin/main", "main")
    desk.run(*finish)
    [branch] = origin.branches()
    assert origin.git("diff", "--name-only", "main", branch) == "answer"
    assert "#1" not in origin.git("log", branch)


@pytest.mark.parametrize("pushed", [False, True])
def test_finish_does_not_publish_what_the_base_has_lost(desk, repo, origin, pushed):
    repo.commit({"private": ""})
    if pushed:
        repo.git("push", "origin", "main")
    repo.git("switch", "-c", "work")
    repo.commit({"answer": "42\n"})
    repo.git("branch", "-f", "main", "main~")
    repo.git("push", "-f", "origin", "main")
    token = desk.json("claim", "--as", "me")["token"]
    assert "never publishes" in desk.run("finish", "t0001", "--token", token, "--rev", "work", status=3).stderr
    assert origin.branches() == []


def test_a_review_is_redone_once_a_force_push_has_purged_its_base(desk, repo, origin, refusal):
    refusal.chmod(0o644)
    repo.commit({"password": "secret"})
    repo.git("push", "origin", "main")
    refusal.chmod(0o755)
    desk.night()
    refusal.unlink()
    repo.git("push", "-f", "origin", "main~:main")
    desk.next_night()
    [branch] = origin.branches()
    assert origin.git("diff", "--name-only", "main", branch) == "answer"


def test_finish_says_at_once_that_it_could_not_deliver(desk, repo, origin, refusal):
    repo.git("switch", "-c", "work")
    repo.commit({"answer": "42\n"})
    token = desk.json("claim", "--as", "me")["token"]
    assert "could not be delivered" in desk.run("finish", "t0001", "--token", token, "--rev", "work").stderr


def test_a_login_in_a_remotes_address_is_not_repeated(desk, repo, gitea):
    repo.commit({"README.md": "# Site\n"})
    repo.git("remote", "add", "origin", f"http://s3cr3t@{gitea.host}/owner/missing.git")
    desk.configure(push=True, forges={gitea.host: {"kind": "none"}})
    note = desk.night()
    assert gitea.host in note
    assert "s3cr3t" not in note + desk.report() + str(desk.events())


def test_a_password_with_odd_characters_is_left_out_whole():
    assert GitError("fetch", 128, "fatal: no 'https://me:p/a@ss@host/x'").cause == "no 'https://host/x'"


def test_a_waiting_review_is_not_pushed_once_it_is_known_to_hold_a_secret(desk, repo, origin, refusal, monkeypatch):
    secret = letters(24)
    desk.hire(f"echo 42 > answer; echo {secret} > notes")
    desk.night()
    refusal.unlink()
    monkeypatch.setenv("DEPLOY", secret)
    desk.configure(workers={})
    desk.enrol(repo, env=["DEPLOY"])
    assert "was not published" in desk.next_night()
    assert (desk.show("t0001")["state"], origin.branches()) == ("pending", [])
