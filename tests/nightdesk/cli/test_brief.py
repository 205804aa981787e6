from scripts.generate import ROOT
from tests.desk import FIRST_NIGHT


def test_brief_repeats_any_nights_note_and_report(desk, repo):
    repo.commit({"README.md": "# Site\n"})
    first, first_report = desk.night(), desk.report()
    repo.commit({"README.md": "[Gone](gone.md)\n"})
    second = desk.next_night()
    assert first != second
    assert desk.run("brief").stdout == second
    assert desk.run("brief", "--date", FIRST_NIGHT).stdout == first
    assert desk.run("brief", "--trace", desk.home / "traces" / f"{desk.date}.jsonl").stdout == second
    assert desk.run("brief", "--report", "--date", FIRST_NIGHT).stdout == first_report
    told = desk.json("brief", "--report")
    assert (told["night"], told["note"] + "\n", told["markdown"]) == (str(desk.date), second, desk.report())
    assert told["facts"]["looked_at"] == 1


def test_a_night_that_is_not_there_is_named(desk, tmp_path):
    assert "no night has run yet" in desk.run("brief", status=1).stderr
    assert "no night ran on 2020-01-02" in desk.run("brief", "--date", "2020-01-02", status=1).stderr
    assert "no such trace file" in desk.run("brief", "--trace", tmp_path / "nope", status=2).stderr
    assert "holds no event" in desk.run("brief", "--trace", desk.home / "config.yaml", status=2).stderr
    assert "not both" in desk.run("brief", "--trace", "a", "--date", "2020-01-02", status=2).stderr


def test_the_recorded_night_compiles_to_its_note_which_the_readme_shows(fresh):
    note = (ROOT / "traces/demo.note.txt").read_text()
    assert fresh.run("brief", "--trace", ROOT / "traces/demo.jsonl").stdout == note
    assert note in (ROOT / "README.md").read_text()
