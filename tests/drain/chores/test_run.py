"""Chores that run a command: recurring ones, and those of `add --run`."""

import re
from datetime import timedelta
from types import SimpleNamespace

import pytest

from drain.chores.recipes import RECIPES
from drain.chores.recipes.interface import ChoreResult
from fleet.process.sandbox import Sandbox
from tests.desk import is_running
from tests.repos import Repo

pytestmark = pytest.mark.slow

PINS = {"every": "2d", "run": "cp wanted pinned", "locks": ["pinned"]}


@pytest.fixture
def api(desk, tmp_path):
    repo = Repo(tmp_path / "api", {"wanted": "1\n", "pinned": "0\n"})
    desk.configure(projects=[])
    desk.enrol(repo)
    desk.configure(chores={"pins": PINS})
    return repo


def night_when_due(desk):
    desk.date += timedelta(days=2)
    return desk.night()


def states(desk):
    return [entry["state"] for entry in desk.entries()]


def test_a_change_becomes_a_review_that_merges_and_no_change_is_silence(desk, api):
    assert desk.json("night", "--dry-run")["steps"][0]["what"] == "the chore pins"
    assert not desk.entries()
    assert "api: Chore pins, ready to merge" in desk.night()
    [entry] = desk.entries()
    assert (entry["class"], desk.show(entry["id"])["contract"]) == ("pins", "run")
    [row] = desk.json("chores")
    assert [row[key] for key in ("name", "project", "last", "next")] == ["pins", "api", "2027-03-01", "2027-03-03"]
    desk.run("decide", "merge", entry["id"])
    assert (api.path / "pinned").read_text() == "1\n"
    desk.next_night()
    assert len(desk.events("chore")) == 1
    assert "pin" not in desk.next_night()
    assert desk.events("chore")[-1]["outcome"] == "unchanged"
    assert states(desk) == ["done"]


def test_a_waiting_review_is_refreshed_and_withdrawn_once_it_is_needless(desk, api):
    desk.night()
    [branch] = api.branches()
    api.commit({"wanted": "2\n"})
    night_when_due(desk)
    assert (api.branches(), states(desk)) == ([branch], ["review"])
    assert api.blob(branch, "pinned") == b"2\n"
    assert api.git("rev-parse", f"{branch}^") == api.git("rev-parse", "main")
    api.commit({"wanted": "3\n", "pinned": "9\n"})
    desk.next_night()  # A conflict does not wait for the period.
    assert api.blob(branch, "pinned") == b"3\n"
    api.commit({"pinned": "3\n"})
    night_when_due(desk)
    assert not desk.json("list")


@pytest.mark.parametrize("use", ["commit", "check out"])
def test_a_branch_that_the_owner_uses_is_not_moved(desk, api, use):
    desk.night()
    [branch] = api.branches()
    api.commit({"wanted": "2\n"})
    api.git("switch", "-q", branch)
    if use == "commit":
        api.commit({"mine": "x"})
        api.git("switch", "-q", "main")
    tip = api.git("rev-parse", branch)
    night_when_due(desk)
    assert (api.branches(), api.git("rev-parse", branch), states(desk)) == ([branch], tip, ["review"])


def test_a_pushed_review_is_refreshed_until_someone_commits_on_it(desk, api, tmp_path):
    remote = Repo(tmp_path / "remote.git", None, "--bare")
    api.git("remote", "add", "origin", remote.path)
    api.git("push", "-q", "origin", "main")
    desk.enrol(api, push=True)
    desk.night()
    [branch] = remote.branches()
    api.commit({"wanted": "2\n"})
    api.git("push", "-q", "origin", "main")
    night_when_due(desk)
    assert remote.blob(branch, "pinned") == b"2\n"
    api.git("fetch", "-q")
    api.git("switch", "-q", branch)
    mine = api.commit({"mine": "x"})
    api.git("switch", "-q", "main")
    api.commit({"wanted": "3\n"})
    api.git("push", "-q", "origin", "main", branch)
    night_when_due(desk)
    assert (remote.branches(), remote.git("rev-parse", branch), states(desk)) == ([branch], mine, ["review"])


def test_a_dropped_change_is_not_offered_again_but_another_is(desk, api):
    desk.night()
    desk.run("decide", "drop", desk.entries()[0]["id"])
    night_when_due(desk)
    assert states(desk) == ["dropped"]
    api.commit({"wanted": "2\n"})
    night_when_due(desk)
    assert sorted(states(desk)) == ["dropped", "review"]


def test_failures_are_told_once_leave_nothing_and_do_not_stop_the_night(desk, api):
    desk.enrol(api, timeout="1s")
    hangs = {"every": "1d", "run": "touch left; sleep 300 & echo stuck on $!; wait"}
    fails = {"every": "1d", "run": "touch left; echo no index; exit 3"}
    desk.configure(chores={"hangs": hangs, "fails": fails, "pins": PINS})
    note = desk.night()
    assert 'exited 3; the output ends "no index"' in note
    assert not is_running(int(re.search(r"stuck on (\d+)", note)[1]))
    assert [entry["class"] for entry in desk.entries()] == ["pins"]
    assert not list(desk.home.glob("work/tries/*"))
    assert "failed" not in desk.next_night()
    assert "no index" in desk.run("chores", "run", "fails", status=1).stdout


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"run": "touch other", "locks": ["pinned"]}, "other"),
        ({"run": "touch broken"}, "check"),
        ({"run": "printenv DEPLOY_TOKEN > pinned"}, "DEPLOY_TOKEN"),
    ],
)
def test_a_change_is_judged_like_any_work(desk, api, monkeypatch, keys, reason):
    secret = "k3Jx9QpL7vTz2WmB8nRd"
    monkeypatch.setenv("DEPLOY_TOKEN", secret)
    desk.enrol(api, check="test ! -e broken", env=["DEPLOY_TOKEN"])
    desk.configure(chores={"pins": keys})
    [row] = desk.json("chores", "run", "pins", status=1)
    assert reason in row["detail"]
    assert not api.branches()
    assert secret not in str(desk.events())


def test_chores_keep_to_their_projects_to_pauses_and_to_limits(desk, api, tmp_path):
    for name in ("docs", "web", "paused"):
        desk.enrol(Repo(tmp_path / name, {"other": ""} if name == "docs" else {"wanted": "1\n"}))
    elsewhere = {"run": "true", "projects": ["docs"]}
    desk.configure(chores={"pins": PINS | {"when": "wanted"}, "idle": elsewhere}, night={"max_new_reviews": 1})
    desk.run("pause", "paused")
    assert "web: would skip: the chore pins (held back by `max_new_reviews`)" in desk.run("night", "--dry-run").stdout
    desk.night()
    assert [entry["project"] for entry in desk.entries()] == ["api"]
    desk.next_night()
    ran = [(event["name"], event["project"]) for event in desk.events("chore")]
    assert sorted(ran) == [("idle", "docs"), ("pins", "api"), ("pins", "web")]


def test_a_one_off_command_is_added_for_all_projects_or_for_none(desk, api, tmp_path):
    desk.configure(chores={})
    desk.enrol(Repo(tmp_path / "same", {"wanted": "1\n", "pinned": "1\n"}))
    desk.enrol(Repo(tmp_path / "bare", {"other": ""}))
    desk.run("add", "--run", "true", "--project", "api", "--project", "nowhere", status=2)
    desk.run("add", "--run", "true", "--verify", "make", "--project", "api", status=2)
    assert not desk.entries()
    assert len(desk.json("add", "--run", "cp wanted pinned", "--all-projects")) == 3
    note = desk.night()
    found = {entry["project"]: (entry["state"], entry["needs"]) for entry in desk.entries()}
    assert found == {"api": ("review", None), "same": ("done", None), "bare": ("pending", "owner")}
    assert "No such file" in note
    assert "same:" not in note


def test_a_recipes_title_and_lines_reach_the_review_and_its_notice_is_told_once(desk, api, monkeypatch):
    def run(site):
        checkout = site.checkout()
        site.require("cp wanted pinned", checkout)
        return ChoreResult(site.changed_tree(checkout), "Move 1 version", ["- left 0 -> 1"], ["right breaks check"])

    monkeypatch.setitem(RECIPES, "relock", SimpleNamespace(EVERY="2d", fits=lambda view: True, run=run))
    desk.configure(chores={"relock": {"use": "relock"}})
    note = desk.night()
    assert "Move 1 version" in note and "right breaks check" in note
    assert "left 0 -> 1" in desk.show("t0001")["facts"]
    assert "left 0 -> 1" in api.git("log", "-1", api.branches()[0])
    assert "right breaks check" not in night_when_due(desk)


def test_a_review_that_is_sent_back_is_made_anew(desk, api):
    desk.night()
    desk.run("decide", "retry", "t0001")
    api.commit({"wanted": "2\n"})
    desk.next_night()
    [entry] = desk.entries()
    assert api.blob(entry["branch"], "pinned") == b"2\n"


def test_a_change_that_the_desk_withdrew_is_offered_again(desk, api):
    desk.night()
    api.commit({"wanted": "0\n"})
    night_when_due(desk)
    api.commit({"wanted": "1\n"})
    night_when_due(desk)
    assert sorted(states(desk)) == ["dropped", "review"]


def test_without_a_sandbox_no_command_runs(desk, api, tmp_path, monkeypatch):
    monkeypatch.setattr(Sandbox, "refusal", lambda self: "there is no sandbox")
    command = f"touch {tmp_path}/ran"
    desk.configure(chores={"pins": {"run": command}})
    desk.run("add", "--run", command, "--project", "api")
    assert "2 tasks were not tried: there is no sandbox" in desk.night()
    desk.run("chores", "run", "pins", status=1)
    assert not (tmp_path / "ran").exists()
