"""What a killed night or a wrong clock leaves to the nights after it."""

import os
import signal
from datetime import timedelta

import pytest

from drain.workspace import workspace
from fleet import disk
from nightdesk.delivery import note_delivery
from nightdesk.night import housekeeping
from tests.desk import wait_for


class Killed(BaseException):
    pass


@pytest.fixture
def kill_at(desk, monkeypatch):
    """Run tonight, and end it on entering this function."""

    def die(*args, **options):
        raise Killed

    def run(module, name):
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(module, name, die)
            desk.night()

    return run


def test_a_killed_runs_child_counts_against_the_reruns_max_tries(desk, task, kill_at, tmp_path):
    desk.hire(f"touch {tmp_path}/ran")
    desk.configure(night={"max_tries": 1})
    kill_at(workspace.Workspace, "run")
    assert "limit of agent tries" in desk.night()
    assert not (tmp_path / "ran").exists()


def test_what_a_child_posted_outlasts_a_kill(desk, task, tmp_path, monkeypatch):
    monkeypatch.setenv("FIX_TOKEN", "a-long-secret")
    posts = f'nightdesk note {task} "It is $FIX_TOKEN"; nightdesk escalate {task} "Do not run again"'
    desk.hire(f"{posts}; echo >> {tmp_path}/runs; sleep 60", env=["FIX_TOKEN"])
    with desk.start("night") as night:
        wait_for((tmp_path / "runs").exists)
        night.kill()
    assert "Do not run again" in desk.night()
    desk.next_night()
    assert [note["text"] for note in desk.show(task)["notes"]] == ["It is ***"]
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize("rerun_killed_too", [False, True])
def test_a_note_that_was_never_given_is_owned_up_to_once(desk, renamed, kill_at, rerun_killed_too):
    kill_at(note_delivery, "send_note")
    if rerun_killed_too:
        kill_at(housekeeping, "clear_mirrors")
    assert "the night of 2027-03-01 was cut short before its note" in desk.next_night()
    assert "cut short" not in desk.next_night()


def test_a_signal_during_the_delivery_does_not_cost_the_note(desk, renamed, monkeypatch):
    monkeypatch.setattr(note_delivery, "send_note", lambda *_, **__: signal.raise_signal(signal.SIGINT) or [])
    assert "1 dead link repaired" in desk.night()


def test_the_locks_of_a_killed_git_do_not_stop_a_project_for_good(desk, renamed, monkeypatch):
    monkeypatch.setattr(housekeeping, "_LOCKS_LAST_S", 0)
    desk.configure(projects=[{"url": str(renamed.path)}], allow=[])
    desk.night()
    [mirror] = desk.home.glob("work/mirrors/*")
    (mirror / "refs/remotes/origin/main.lock").touch()
    (mirror / "tmpindex").mkdir()
    renamed.commit({"news.md": "News.\n"})
    note = desk.next_night()
    assert "1 with new commits" in note and "removed a lock" in note
    assert not (mirror / "tmpindex").exists()


def test_a_clock_that_is_set_back_brings_no_second_try_of_a_night(desk, task, tmp_path):
    desk.hire(f"echo >> {tmp_path}/runs")
    desk.night()
    desk.next_night()
    desk.date -= timedelta(days=1)
    desk.night()
    assert len((tmp_path / "runs").read_text()) == 2


def test_a_try_that_fails_on_a_full_disk_counts_against_no_entry(desk, task, monkeypatch):
    desk.hire("exit 1")
    monkeypatch.setattr(disk, "_LEAST_BYTES", 2 * os.statvfs(desk.home).f_blocks * os.statvfs(desk.home).f_frsize)
    assert "the disk that holds the home is full" in desk.night()
    assert [attempt["outcome"] for attempt in desk.show(task)["attempts"]] == ["outage"]


@pytest.mark.parametrize("steps", [(0, 1, 1, -2, 4), (400, -400, -2, 4)])
def test_nights_that_ran_before_the_clock_was_set_back_are_not_missed(desk, steps):
    for days in steps:
        desk.date += timedelta(days=days)
        note = desk.night()
    assert "1 night was missed" in note


def test_a_killed_rerun_does_not_have_a_change_told_twice(desk, repo, kill_at):
    repo.commit({"README.md": "Fine.\n"})
    assert "1 with new commits" in desk.night()
    kill_at(housekeeping, "clear_old_logs")
    assert "new commits" not in desk.next_night()
