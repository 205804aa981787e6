import re
import shutil
import time
from datetime import timedelta

import pytest

from gate.model.events import NightClosed, NightOpened, Recovered, Standing
from gate.storage import trace
from tests.gate.helpers import assert_agreement, claim, gate_of, refused


def test_seq_rises_across_files_even_when_the_clock_is_set_back(desk):
    for days in (0, 2, -1):
        desk.date += timedelta(days=days)
        desk.add()
    assert [path.stem for path in trace.paths(desk.home / "traces")] == ["2027-03-01", "2027-03-03"]
    assert_agreement(desk)


def test_the_evening_belongs_to_the_next_night(desk):
    desk.run("note", desk.add(), "x", NIGHTDESK_NOW="2027-03-01T18:00")
    assert trace.paths(desk.home / "traces")[-1].stem == "2027-03-02"


def test_no_character_splits_an_event(desk):
    title = "a\u2028b\x85c\u2029d\ne\x0bf"
    desk.add(title=title)
    assert [event["entry"]["title"] for event in desk.events()] == [title]


def test_a_torn_last_line_is_removed(desk):
    id = desk.add()
    with trace.paths(desk.home / "traces")[0].open("ab") as file:
        file.write(b'{"type":"entry","v":1,"se')
    desk.run("note", id, "x")
    assert [event["type"] for event in desk.events()] == ["entry", "recovered", "entry"]


def test_a_trace_of_a_newer_format_is_not_written_to(desk):
    id = desk.add()
    (desk.home / "traces/2027-03-02.jsonl").write_text('{"v":2,"seq":2}\n')
    assert "upgrade nightdesk" in refused(desk, "note", id, "x", status=1)


@pytest.mark.parametrize("damage", ["deleted", "torn", "old"])
def test_the_cache_changes_no_answer(desk, damage, monkeypatch, tmp_path):
    monkeypatch.setenv("TZ", "EST5")
    time.tzset()
    cache = desk.home / "cache"
    desk.add("--id", "a", "--lock", "src")
    desk.run("list")
    shutil.copytree(cache, tmp_path / "old")
    desk.add("--id", "b", "--lock", "src")
    desk.run("decide", "done", desk.add())
    claim(desk, "a")

    def answers():
        return desk.entries(), desk.json("plan"), refused(desk, "claim", "b", "--as", "bob"), desk.events()

    first = answers()
    assert answers() == first
    if damage == "torn":
        for path in cache.rglob("*"):
            if path.is_file() and path.name != "head":
                path.write_bytes(path.read_bytes()[:5])
    else:
        shutil.rmtree(cache)
    if damage == "old":
        shutil.copytree(tmp_path / "old", cache)
    assert answers() == first
    assert desk.add() == "t0002"


def test_a_window_holds_the_day_before_and_every_run_of_its_night(desk, monkeypatch):
    def tell(moment, *events):
        monkeypatch.setenv("NIGHTDESK_NOW", f"2027-03-{moment}")
        gate_of(desk).record_events(*events)

    def run(night, what):
        return NightOpened(night=night), Recovered(what=what), NightClosed(night=night, standing=Standing())

    def told(night=None):
        events = trace.read_night_window(desk.home / "traces", night).events
        return [event.what for event in events if isinstance(event, Recovered)]

    tell("01T04:00", *run("2027-03-01", "first"))
    tell("01T12:00", Recovered(what="by day"))
    tell("02T04:00", *run("2027-03-02", "second"))
    tell("02T05:00", *run("2027-03-02", "again"))
    tell("02T12:00", Recovered(what="not yet told"))
    assert told() == ["by day", "second", "again"]
    assert told("2027-03-01") == ["first"]
    tell("03T04:00", *run("2027-03-03", "cut short")[:2])
    assert told() == ["not yet told", "cut short"]
    assert trace.read_night_window(desk.home / "traces", "2027-02-01") is None
    for day, what in [("01", "set back"), ("04", "fourth"), ("01", "set back again")]:
        tell(f"{day}T04:00", *run(f"2027-03-{day}", what))
    assert told("2027-03-01") == ["set back again"]


@pytest.mark.parametrize(
    "start", [b"", b'{"type":"night_opened","v":1,"seq":1,"night":"2027-03-01"}\n', b"\xef\xbb\xbf"]
)
def test_whatever_reads_a_trace_refuses_a_newer_format_by_name(desk, start):
    path = desk.home / "traces/2027-03-01.jsonl"
    path.parent.mkdir()
    path.write_bytes(start + b'{"type":"night_opened","v":2,"seq":2,"night":"2027-03-01"}\n')
    for words in (["brief", "--trace", path], ["brief"], ["stats"]):
        assert f"{path}: format 2 is newer than 1; upgrade nightdesk" in refused(desk, *words, status=1)


@pytest.mark.parametrize(
    ("moment", "said"), [("02T04:15:05", " 1d "), ("02T07:14:00", " 1d 3h "), ("01T06:20:05", " 2h 5m ")]
)
def test_stats_give_a_time_in_its_two_largest_units(desk, moment, said):
    id = desk.add()
    desk.run("decide", "done", id, NIGHTDESK_NOW=f"2027-03-{moment}")
    assert f" {said} $0.00" in re.sub(" {2,}", "  ", desk.run("stats").stdout)
