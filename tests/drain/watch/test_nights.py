"""The watch among a night's other steps: when it runs, what it files and closes, and what the note says."""

import shutil
import sys
from datetime import timedelta

import pytest

from tests.drain.watch.project import FLAKY, Project

pytestmark = pytest.mark.slow


def open_entries(desk):
    return [(entry["class"], entry["culprit"]) for entry in desk.json("list")]


def test_a_green_base_is_run_once_for_each_move_and_period(desk):
    site = Project(desk)
    assert "site: would watch main, since it was never run" in desk.run("night", "--dry-run").stdout
    assert desk.night().startswith("A quiet night")
    assert len(site.runs()) == 1
    shutil.rmtree(desk.home / "cache")
    desk.date += timedelta(days=5)
    desk.next_night()
    assert site.runs() == []
    assert desk.next_night().startswith("A quiet night")
    assert len(site.runs()) == 1
    moved = site.commit({"add.txt": "no"})
    desk.run("pause", "site")
    desk.next_night()
    assert site.runs() == []
    desk.run("resume", "site")
    desk.configure(allow=[])
    assert f"first bad commit {moved[:10]}" in desk.next_night()
    assert desk.entries() == []


def test_two_breaks_beside_a_flaky_test_are_told_daily_and_mended_one_by_one(desk):
    site = Project(desk)
    desk.night()
    site.commit({"cases/wobbles": FLAKY})
    first = site.commit({"add.txt": "no"}, "Speed up adding")
    site.pad()
    note = desk.next_night()
    assert (
        f'Needs you:\n- site: main is broken: t::adds fails; first bad commit {first[:10]}, "Speed up adding"' in note
    )
    assert "Flaky: site: t::wobbles." in note
    assert "mend main" not in note
    assert open_entries(desk) == [("red-base", first), ("flaky-test", None)]
    assert desk.show("t0002")["contract"] == "repeat"
    site.runs()
    note = desk.next_night()
    assert "main is broken (1 day): t::adds fails" in note
    assert "Flaky" not in note
    assert site.runs() == []

    second = site.commit({"cut.txt": "no", "cases/wobbles": "true"})
    site.pad()
    desk.hire("echo ok > add.txt", classes=["red-base"])
    desk.next_night()
    assert open_entries(desk) == [("red-base", first), ("red-base", second)]
    assert "times in a row on main" in desk.show("t0002")["result"]
    assert desk.show("t0001")["state"] == "review"
    assert all("t::cuts fails" in flag for flag in desk.show("t0001")["flags"])
    assert desk.show("t0003")["attempts"][0]["outcome"] == "fruitless"

    desk.run("decide", "merge", "t0001")
    site.commit({"cut.txt": "ok"})
    assert "is broken" not in desk.next_night()
    assert open_entries(desk) == []
    assert desk.show("t0003")["state"] == "done"


def test_a_change_outside_blames_no_commit_and_a_deleted_test_is_not_called_mended(desk):
    site = Project(desk)
    site.commit({"cases/calls": "[ ! -e $OUT/down ]"})
    desk.night()
    (site.outside / "down").touch()
    site.pad()
    assert "t::calls fails; the last green commit now fails too, so something outside changed" in desk.next_night()
    assert open_entries(desk) == [("red-base", None)]
    (site.outside / "down").unlink()
    desk.next_night()
    assert "with no change to the code" in desk.show("t0001")["result"]

    site.commit({"add.txt": "no"})
    desk.next_night()
    site.commit({"cases/adds": None})
    assert desk.next_night().startswith("A quiet night")
    assert desk.show("t0002")["state"] == "dropped"


def test_a_check_that_never_passed_is_told_once_and_no_night_is_quiet(desk):
    site = Project(desk, check="no-such-runner")
    assert "Needs you:\n- site: `check` has never passed here" in desk.night()
    note = desk.next_night()
    assert "Needs you" not in note
    assert "Not seen green: site" in note
    desk.enrol(site, watch="7d", check="true", setup=f"test ! -e {site.outside}/down")
    assert desk.next_night().startswith("A quiet night")
    (site.outside / "down").touch()
    site.pad()
    assert "something outside changed: even at a commit that passed before, setup exited 1" in desk.next_night()
    assert desk.entries() == []


def test_a_test_that_a_task_covers_is_filed_only_once_that_task_is_gone(desk):
    site = Project(desk)
    desk.night()
    culprit = site.commit({"add.txt": "no"})
    task = desk.add(verify="sh ./check.sh")
    assert "main is broken" in desk.next_night()
    assert open_entries(desk) == [("task", None)]
    desk.run("decide", "drop", task)
    desk.next_night()
    assert open_entries(desk) == [("red-base", culprit)]
    desk.run("decide", "drop", "t0002")
    site.pad()
    assert "main is broken" in desk.next_night()
    assert open_entries(desk) == []


def test_a_slow_watch_leaves_the_drain_its_time_and_what_was_left_goes_first(desk):
    slow = Project(desk, "slow", check="sleep 600")
    site = Project(desk)
    desk.configure(night={"max_duration": "6s"})
    desk.add("--check-only", verify="sh cases/adds")
    assert "Not seen green: slow and site (no time was left" in desk.night()
    assert desk.show("t0001")["state"] == "done"
    desk.date += timedelta(days=1)
    steps = desk.json("night", "--dry-run")["steps"]
    assert [step["project"] for step in steps] == [site.path.name, slow.path.name]


def test_a_watch_that_the_nights_hours_bar_is_told_and_runs_the_next_night(desk):
    site = Project(desk)
    desk.configure(night={"until": "04:00"})
    assert "Not seen green: site (" in desk.night()
    assert site.runs() == []
    desk.configure(night={})
    assert desk.next_night().startswith("A quiet night")
    assert len(site.runs()) == 1


def test_a_flaky_test_is_filed_once_and_mended_by_a_worker(desk):
    site = Project(desk)
    site.commit({"cases/wobbles": "sh wobble.sh", "wobble.sh": FLAKY})
    assert "Flaky: site: t::wobbles." in desk.night()
    site.pad()
    desk.hire("echo true > wobble.sh", classes=["flaky-test"])
    note = desk.next_night()
    assert "Flaky" not in note and "broken" not in note
    assert [(entry["class"], entry["state"]) for entry in desk.entries()] == [("flaky-test", "review")]


def test_a_pause_ends_a_watch_and_a_base_out_of_reach_is_never_quiet(desk):
    pause = f"{sys.executable} -P -m nightdesk --home {desk.home} pause site"
    site = Project(desk, check=f"sh check.sh || {{ {pause}; exit 1; }}")
    desk.night()
    site.commit({"add.txt": "no"})
    assert "Not seen green: site (site is paused)" in desk.next_night()
    assert len(site.runs()) == 2
    desk.run("resume", "site")
    site.commit({"add.txt": "ok"})
    assert desk.next_night().startswith("A quiet night")
    shutil.rmtree(site.path)
    for _ in range(2):
        assert "Needs you:\n- site" in desk.next_night()


def test_a_flaky_test_that_first_fails_during_the_search_is_filed(desk):
    site = Project(desk)
    desk.night()
    culprit = site.commit({"add.txt": "no", "cases/seldom": "echo >> $OUT/count; [ $(wc -l < $OUT/count) != 8 ]"})
    desk.next_night()
    assert open_entries(desk) == [("red-base", culprit), ("flaky-test", None)]


@pytest.mark.parametrize("command", [("init", "--try"), ("doctor",)])
def test_a_pass_by_day_makes_a_failure_on_the_first_night_a_break(desk, command):
    site = Project(desk)
    desk.run(*command)
    culprit = site.commit({"add.txt": "no"})
    assert f"main is broken: t::adds fails; first bad commit {culprit[:10]}" in desk.night()


def test_a_flaky_tests_entry_stays_while_it_fails_and_is_dropped_with_the_test(desk):
    site = Project(desk)
    site.commit({"cases/wobbles": FLAKY})
    desk.night()
    site.pad()
    desk.next_night()
    assert open_entries(desk) == [("flaky-test", None)]
    site.commit({"cases/wobbles": None})
    desk.next_night()
    assert desk.show("t0001")["state"] == "dropped"


def test_a_break_outlasts_a_mistyped_check_and_a_setup_that_fails_for_a_night(desk):
    site = Project(desk)
    keys = {"watch": "7d", "results": "results.xml", "setup": f"test ! -e {site.outside}/down"}
    desk.enrol(site, check="sh check.sh", **keys)
    desk.night()
    site.commit({"add.txt": "no"})
    desk.next_night()
    desk.enrol(site, check="sh chekc.sh", **keys)
    desk.next_night()
    desk.enrol(site, check="sh check.sh", **keys)
    desk.next_night()
    assert [entry["id"] for entry in desk.json("list")] == ["t0001"]
    (site.outside / "down").touch()
    site.pad()
    assert "something outside changed" in desk.next_night()
    (site.outside / "down").unlink()
    assert "main is broken" in desk.next_night()
