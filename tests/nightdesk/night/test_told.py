"""What a real night records for the note and the report: cures, bases that stay broken, and what was closed."""

import re

from fleet.home import Home
from gate.storage.batch import Gate
from tests.brief.nights import red


def test_the_note_gives_the_cure_that_doctor_gives(desk, repo, tmp_path):
    desk.configure(
        projects=[{"path": str(tmp_path / "gone")}, {"path": str(repo.path), "name": "site"}],
        workers={"night": {"command": ["no-such-program"]}},
    )
    repo.commit({"test.sh": "exit 1\n"})
    desk.add()
    note = desk.night()
    said = " ".join(desk.run("doctor", "--quick", status=1).stdout.split())
    cures = [event["cure"] for event in desk.events("outage")]
    assert len(cures) == 2
    assert all(cure and cure in note and cure in said for cure in cures)


def test_a_broken_base_is_told_while_the_config_cannot_be_read_and_not_once_it_is_unwatched(desk):
    desk.configure(projects=[])
    config = Home(desk.home).config
    sound = config.read_text()
    Gate(Home(desk.home)).record_events(red("site"))
    config.write_text("projects: [")
    desk.night(status=2)
    assert "Needs you:\n- site: main is broken" in desk.next_night(status=2)
    config.write_text(sound)
    assert "broken" not in desk.next_night()


def test_a_drop_that_was_undone_is_closed_in_neither_the_chart_nor_stats(desk, repo):
    desk.enrol(repo)
    for id in (desk.add(), desk.add()):
        desk.run("decide", "drop", id)
    desk.run("decide", "undo")
    desk.night()
    assert re.search(r"^Closed .* 1 in all$", desk.report(), re.MULTILINE)
    assert [row["closed"] for row in desk.json("stats")] == [1]
