"""On a disk that is really full, nothing is lost, the owner hears of it, and all goes on once there is room."""

import itertools
import json

import pytest

from gate.storage.journal import Journal
from nightdesk.delivery import channels, compose
from tests.faults.small import on_small_disk
from tests.faults.sweep import THOROUGH, perform
from tests.gate.helpers import assert_agreement, claim, ids, queue

pytestmark = pytest.mark.parametrize("lack", ["blocks", "inodes"])

FULL = "No space left on device"
DEAD_LINK = {"README.md": "[guide](guide.md)\n", "docs/guide.md": "x\n"}


@pytest.fixture
def phone(desk, web):
    """What has been delivered, for the forked test to ask after."""
    desk.configure(notify=[url := f"json://{web.address}/"])
    channels.from_urls([url])[0].service()  # Apprise loads once, and not in each fork.
    log = desk.home.with_name("delivered")
    log.touch()

    class Bodies:
        def append(self, body):
            with log.open("ab") as file:
                file.write(body + b"\n")

    web.bodies = Bodies()
    return lambda: [json.loads(line)["message"] for line in log.read_text().splitlines()]


def test_verbs_fail_clearly_and_lose_nothing(desk, lack):
    def test(disk):
        for id in "abc":
            desk.add("--id", id)
        token = claim(desk, "a")
        desk.run("decide", "snooze", "c")
        before = queue(desk), desk.events()
        disk.fill()
        for act in ["add --project site --title x --verify make", f"release a --token {token}", "decide undo"]:
            status, said = perform(desk, act)
            assert status == 1 and FULL in said and str(desk.home) in said, (act, said)
        assert (queue(desk), desk.events()) == before
        assert (ids(desk), desk.show("a")["holder"]) == (["a", "b", "c"], "ann")
        while (ending := perform(desk, "decide drop b c"))[0]:
            assert FULL in ending[1] and (queue(desk), desk.events()) == before
            disk.free_a_little()
        assert ids(desk) == ["a"]
        disk.make_room()
        desk.run("release", "a", "--token", token)
        assert_agreement(desk)

    on_small_disk(desk, lack, test)


@pytest.mark.parametrize("first", [True, False], ids=["the first night", "a later night"])
def test_a_night_that_starts_on_a_full_disk_says_so(desk, repo, phone, lack, first):
    repo.commit(DEAD_LINK)

    def test(disk):
        if not first:
            desk.run("pause", "site", "--until", "1h")
            desk.night()
        disk.fill()
        note = desk.next_night(status=1)
        assert FULL in note and "failed" in note and phone() == [note.strip()]
        disk.make_room()
        note = desk.night()
        assert "1 review is ready" in note and FULL not in note and phone()[1:] == [note.strip()]
        assert_agreement(desk)

    on_small_disk(desk, lack, test)


@pytest.mark.parametrize("nth", range(9) if THOROUGH else [None])
def test_a_night_that_fills_the_disk_says_so_and_the_next_finishes_it(desk, repo, phone, lack, nth, monkeypatch):
    repo.commit(DEAD_LINK)
    commit = Journal.commit

    def test(disk):
        def filling(journal, file, events, *rest):
            if armed and ((nth is None and b'"verb":"try"' in events) or next(commits) == nth):
                armed.clear()
                disk.fill()
            return commit(journal, file, events, *rest)

        armed, commits = [True], itertools.count()
        monkeypatch.setattr(Journal, "commit", filling)
        said = perform(desk, "night")[1]
        [note] = phone()
        assert note in said and (FULL in note or "is full" in note or "1 review is ready" in note), said
        armed.clear()
        disk.make_room()
        assert "1 review is ready" in desk.next_night() or "1 review is ready" in note
        assert ([entry["state"] for entry in desk.entries()], len(repo.branches())) == (["review"], 1)
        assert_agreement(desk)

    on_small_disk(desk, lack, test)


def test_a_report_that_cannot_be_saved_does_not_hold_up_the_note(desk, phone, lack, monkeypatch):
    tell = compose.save_report_and_compose_note
    desk.configure(projects=[])

    def test(disk):
        monkeypatch.setattr(compose, "save_report_and_compose_note", lambda *args: disk.fill() or tell(*args))
        told = desk.json("night")
        assert f"the report could not be saved: {FULL}" in told["note"]
        assert (phone(), told["report"]) == ([told["note"]], None)
        assert str(desk.date) in desk.run("brief", "--report").stdout

    on_small_disk(desk, lack, test)


def test_a_child_that_fills_the_disk_is_to_blame_and_the_next_entry_is_tried(desk, repo, phone, lack):
    repo.commit({"test.sh": "test -s mended\n"})

    def test(disk):
        greedy, modest = desk.add(), desk.add(title="another")
        desk.hire(f"if [ $NIGHTDESK_ENTRY = {greedy} ]; then {disk.filler('$TMPDIR')}; fi; echo yes > mended")
        desk.night()
        shown = desk.show(greedy)
        assert shown["fruitless"] == 1 and "all that this machine can spare" in shown["attempts"][0]["detail"]
        assert desk.show(modest)["state"] == "review"
        assert not list(desk.home.glob("work/tries/*"))

    on_small_disk(desk, lack, test)
