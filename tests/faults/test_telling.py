"""At whichever step a night is cut off, the owner hears. One step in twelve is tried, or all with THOROUGH=1."""

import json

import pytest

from tests.faults.disk import Disk, failing, picture, restore
from tests.faults.sweep import THOROUGH, agreeing_events, kills, perform

FULL = "No space left on device"


@pytest.fixture
def heard(desk, web, monkeypatch):
    """Takes what has been delivered since it was last called."""
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    desk.configure(projects=[], notify=[f"json://{web.address}/"], page={"url": "https://desk.example.invalid"})
    return lambda: [json.loads(web.bodies.pop(0))["message"] for _ in list(web.bodies)]


def some(endings):
    return endings[: -1 : 1 if THOROUGH else 12]


def test_a_night_prints_and_sends_one_note_whatever_write_fails(desk, heard):
    start = picture(desk.home)
    for ending in some(kills(desk, start, "night")):
        for fault in ("full", "stays full") if THOROUGH else ["stays full"]:
            restore(desk.home, start)
            heard()
            with Disk(desk.home, failing(fault, ending.step[0])).mounted():
                status, said = perform(desk, "night")
            [note] = heard()
            assert note.split("https")[0] in said, (fault, ending.step)
            assert FULL in note if status else "failed" not in note, (fault, ending.step, note)
            assert FULL not in desk.night() or fault == "full"
            agreeing_events(picture(desk.home))


def test_after_a_killed_night_the_timer_sends_a_note_unless_one_is_on_record(desk, heard):
    for ending in some(kills(desk, picture(desk.home), "night")):
        restore(desk.home, ending.left)
        heard()
        desk.run("deliver", "--failed")
        sent = heard()
        assert len(desk.events("delivery")) == 1 and len(sent) <= 1, ending
        desk.run("deliver", "--failed")
        assert heard() == [], ending
