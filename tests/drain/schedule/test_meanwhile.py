"""The owner acts while a run goes on. With no sandbox, the child or `setup` can stand in for them."""

import subprocess

import pytest

from fleet.home import Home
from nightdesk.runtime import config, orders
from tests.repos import Repo

pytestmark = pytest.mark.slow

SOLVE = "echo 42 > answer"


@pytest.fixture
def pause(desk):
    """A shell command that pauses `site`. It is quicker than starting nightdesk."""
    record = '{"pauses": [{"project": "site", "since": "2020-01-01T00:00:00Z"}]}'
    return f"echo '{record}' > {desk.home}/pauses.json"


@pytest.fixture
def origin(desk, repo, task, tmp_path):
    repo.commit({"password": "secret"})
    repo.git("clone", "--bare", ".", str(tmp_path / "origin" / ".git"))
    repo.git("remote", "add", "origin", "../origin/.git")
    desk.configure(push=True)
    return Repo(tmp_path / "origin")


def states(desk):
    return [entry["state"] for entry in desk.entries()]


def test_a_later_claim_starts_from_the_owners_new_commit_and_earlier_work_is_not_wasted(desk, repo, task):
    desk.add(title="second")
    desk.hire(f"{SOLVE}; git -C {repo.path} commit -q --allow-empty -m Meanwhile")
    before = repo.git("rev-parse", "main")
    desk.night()
    assert [repo.git("rev-parse", f"{branch}^") for branch in repo.branches()] == [
        before,
        repo.git("rev-parse", "main^"),
    ]


def test_history_that_was_rewritten_during_the_try_becomes_no_branch(desk, repo, task):
    repo.commit({"password": "secret"})
    desk.hire(f"{SOLVE}; git -C {repo.path} reset -q --hard main^")
    assert "will be done again" in desk.night()
    assert (states(desk), repo.branches()) == (["pending"], [])


def test_history_that_was_purged_during_the_try_is_not_pushed(desk, repo, origin):
    desk.hire(f"{SOLVE}; git -C {repo.path} push -qf origin main^:main")
    desk.night()
    assert (states(desk), origin.branches()) == (["pending"], [])


def test_a_remote_that_goes_away_costs_neither_work_nor_a_try(desk, origin, tmp_path):
    second = desk.add(title="second")
    desk.hire(f"{SOLVE}; mv {origin.path} {tmp_path}/away")
    desk.night()
    assert (states(desk), desk.show(second)["fruitless"]) == (["review", "pending"], 0)


def test_a_pause_stops_the_push_and_the_next_claim_until_it_ends(desk, origin, pause):
    second = desk.add(title="second")
    desk.hire(f"{SOLVE}; {pause}")
    desk.night()
    assert (states(desk), desk.show(second)["attempts"], origin.branches()) == (["review", "pending"], [], [])
    desk.run("resume")
    desk.configure(workers={})
    desk.next_night()
    assert len(origin.branches()) == 1


def test_no_child_starts_after_a_pause_that_followed_its_claim(desk, repo, task, pause, tmp_path):
    desk.enrol(repo, setup=pause)
    desk.hire(f"touch {tmp_path}/started")
    desk.run("work", "--as", "script", "--max-idle", "1")
    assert (desk.home / "pauses.json").exists() and not (tmp_path / "started").exists()
    assert (states(desk), desk.show(task)["fruitless"]) == (["pending"], 0)


@pytest.mark.parametrize(
    ("edit", "local_branches"),
    [("s/^push: true/push: false/", 1), ("s/^- path: .*/- path: other/", 0), ("s/^push: true/push: [/", 0)],
)
def test_nothing_is_pushed_once_the_config_does_not_allow_it(desk, repo, origin, monkeypatch, edit, local_branches):
    monkeypatch.setattr(orders, "_PATIENCE_S", 0)
    desk.hire(f"{SOLVE}; sed -i '{edit}' {desk.home}/config.yaml")
    desk.night()
    assert (origin.branches(), len(repo.branches())) == ([], local_branches)
    assert "state: review" in (desk.home / "queue/t0001.md").read_text()


def test_a_class_that_leaves_auto_merge_stops_merging_and_a_new_one_waits_for_the_next_run(desk, repo, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
    home = Home(desk.home)
    desk.enrol(repo, push=True, auto_merge=["dead-path", "task"])
    started = config.load(home)
    watched = orders.watch(home, started)
    desk.enrol(repo, push=True, auto_merge=["task", "advisory"])
    assert watched.auto_merge(started.projects[0]) == {"task"}
    desk.run("pause")
    assert watched.auto_merge(started.projects[0]) == set()


def test_finish_takes_no_history_that_the_desk_saw_the_base_lose(desk, repo, task):
    repo.commit({"password": "secret"})
    desk.night()
    repo.git("switch", "-c", "work")
    repo.commit({"answer": "42\n"})
    repo.git("branch", "-f", "main", "main^")
    finish = ("finish", task, "--token", desk.json("claim", "--as", "me")["token"], "--rev", "work")
    assert "taken off main" in desk.run(*finish, status=3).stderr
    repo.git("rebase", "--onto", "main", "work^")
    desk.run(*finish)
    assert len(repo.branches()) == 1


@pytest.mark.parametrize("push", [False, True])
def test_work_is_redone_after_a_purge_that_also_pruned_the_objects(desk, repo, origin, push):
    purge = f"""cd {repo.path}; git reset -q --hard main^; git commit -q --allow-empty -m Clean
        git push -qf origin main; git reflog expire --expire=now --all; git gc -q --prune=now"""
    desk.configure(push=push)
    desk.hire(SOLVE)
    holder = origin if push else repo
    blocker = holder.path / ".git/refs/heads/nightdesk"  # A file in its folder's place, so no branch can be made.
    blocker.write_text(repo.git("rev-parse", "main^"))
    desk.night()
    blocker.unlink()
    assert states(desk) == ["review"]
    subprocess.run(purge, shell=True, check=True)
    desk.next_night()
    [branch] = holder.branches()
    assert holder.git("diff", "--name-only", "main", branch) == "answer"
