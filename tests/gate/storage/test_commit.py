"""What the commit protocol does about hand edits and folders. tests/faults/ cuts it off at every step."""

import os

from tests.faults.disk import Disk, picture, restore
from tests.gate.helpers import assert_agreement, file_of, refused


def test_recovery_never_overwrites_a_hand_edit(desk):
    desk.add("--id", "a")
    crashes, kept = [], []
    with Disk(desk.home, lambda *_: crashes.append(picture(desk.home))).mounted():
        desk.run("note", "a", "hello")
    for crash in crashes:
        restore(desk.home, crash)
        with file_of(desk, "a").open("a") as file:
            file.write("\nmy words\n")
        assert "my words" in desk.show("a")["facts"]
        assert_agreement(desk)
        for path in desk.home.glob("queue/*.unapplied"):
            assert "hello" in path.read_text()
            assert any(path.name in event["what"] for event in desk.events("recovered"))
            kept = [path.name, picture(desk.home)]
    name, home = kept
    restore(desk.home, home)
    desk.night()
    assert any(name in fault for fault in desk.events("night_closed")[-1]["standing"]["faults"])


def test_a_write_that_could_never_be_finished_does_not_count(desk, monkeypatch):
    id, access = desk.add(), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: access(path, mode) and not str(path).endswith("closed"))
    assert "queue/closed/ is read-only" in refused(desk, "decide", "drop", id, status=1)
    assert_agreement(desk)
