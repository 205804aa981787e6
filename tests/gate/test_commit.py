"""After a kill or a full disk at any step, the next caller finds queue and trace in agreement."""

import itertools
import os
import shutil

import pytest

from tests.gate.faults import KILLED, UNTOUCHED, run_failing
from tests.gate.helpers import assert_agreement, change, file_of, queue

FAULTS = ["kill", "full", "stays full"]


@pytest.fixture
def desk(desk, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    desk.add("--id", "a")
    desk.add("--id", "b")
    return desk


def each_failure(desk, command, fault):
    """The command's exit status for every N, each time from the same home."""
    saved = desk.home.with_name("saved")
    shutil.copytree(desk.home, saved)
    for nth in itertools.count():
        status = run_failing(desk, command.split(), fault, nth)
        if status == UNTOUCHED:
            assert nth > 5
            return
        assert status in ((KILLED,) if fault == "kill" else (0, 1)), nth
        yield status
        shutil.rmtree(desk.home)
        shutil.copytree(saved, desk.home)


def states(desk):
    found = " ".join(entry["state"] for entry in desk.entries())
    assert_agreement(desk)
    assert not list(desk.home.glob("queue/.stage/*"))
    return found


def cut_off_after_the_commit_point(desk, command):
    for _ in each_failure(desk, command, "kill"):
        if (desk.home / "traces/2027-03-01.jsonl").read_text().count('"answer":"drop"') == 2:
            break
    shutil.rmtree(desk.home.with_name("saved"))
    assert sorted(queue(desk)) == ["a.md", "b.md"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    ("command", "after"),
    [
        ("add --project site --title x --verify make", "pending pending pending"),
        ("claim a --as ann", "in_progress pending"),
        ("decide drop a b", "dropped dropped"),
    ],
)
def test_a_write_counts_whole_or_not_at_all_and_its_status_says_which(desk, command, after, fault):
    before, seen = "pending pending", set()
    for status in each_failure(desk, command, fault):
        seen.add(found := states(desk))
        if status == 0:
            assert found == after
        elif fault == "full":
            assert found == before
    assert seen == {before, after}


@pytest.mark.parametrize("fault", FAULTS)
def test_recovery_can_itself_be_cut_off(desk, fault):
    cut_off_after_the_commit_point(desk, "decide drop a b")
    assert {states(desk) for _ in each_failure(desk, "list", fault)} == {"dropped dropped"}


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_hand_edit_before_a_failed_write_is_kept(desk, fault):
    change(desk, "a", "a task", "my words")
    for status in each_failure(desk, "note a hello", fault):
        entry = desk.show("a")
        assert entry["title"] == "my words"
        assert status or entry["notes"]
        assert_agreement(desk)


def test_recovery_never_overwrites_a_hand_edit(desk):
    set_aside = 0
    for _ in each_failure(desk, "note a hello", "kill"):
        with file_of(desk, "a").open("a") as file:
            file.write("\nmy words\n")
        assert "my words" in desk.show("a")["facts"]
        assert_agreement(desk)
        for path in desk.home.glob("queue/*.unapplied"):
            assert "hello" in path.read_text()
            assert any(path.name in event["what"] for event in desk.events("recovered"))
            set_aside += 1
    assert set_aside
