import pytest

from brief.history import count_nights
from brief.render import html_report, note, report
from gate.storage import trace
from scripts.generate import ROOT

TRACES = ROOT / "traces"


@pytest.mark.parametrize("name", ["quiet", "busy", "broken", "cut-short"])
def test_a_recorded_night_compiles_to_its_note_and_reports(name):
    path = TRACES / f"{name}.jsonl"
    window = trace.read_window_of_file(path)
    nights = count_nights(trace.backwards([path]), window.night)
    assert note(window) + "\n" == (TRACES / f"{name}.note.txt").read_text()
    for text in (report(window, history=nights), html_report(window, nights)):
        assert ("Needs you" in text) == (name != "quiet")


def test_a_torn_line_and_an_unknown_event_are_mentioned(tmp_path):
    path = tmp_path / "night.jsonl"
    path.write_bytes((TRACES / "busy.jsonl").read_bytes() + b'{"type":"weather","v":1,"seq":99}\n{"type":"ent')
    text = note(trace.read_window_of_file(path))
    assert "2 lines of the trace could not be read.\n" in text
    assert "1 dead link repaired" in text
