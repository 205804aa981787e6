from datetime import timedelta

import pytest

from tests.gate.helpers import PLAIN, assert_agreement, change, claim, ids, refused, write
from tests.nightdesk.api.helpers import asked, reviews, standing, stuck

TRIES = "".join(f"- 2027-02-0{day} bot: fruitless. still red\n" for day in (1, 2, 3))
FRUITLESS = PLAIN.replace("\n---\n", "\nneeds: owner\nreason: fruitless\nwhy: three nights\n---\n## Attempts\n") + TRIES
TO_APPROVE = PLAIN.replace("\n---\n", "\nneeds: owner\nreason: approval\nwhy: a hook\napproval: abc\n---\n")


@pytest.mark.parametrize("answer", ["retry", "drop", "snooze", "mine", "done"])
def test_undo_puts_back_the_question_its_age_and_the_count_of_nights(desk, answer):
    write(desk, "hard", FRUITLESS)
    before = standing(desk, "hard")
    assert before["fruitless"] == 3
    desk.date += timedelta(days=2)
    desk.run("decide", answer, "hard")
    assert asked(desk) == {}
    desk.run("decide", "undo")
    assert (standing(desk, "hard"), asked(desk)) == (before, {"fruitless": ["hard"]})
    assert_agreement(desk)


def test_undo_withdraws_an_approval(desk):
    path = write(desk, "hook", TO_APPROVE)
    desk.run("decide", "approve", "hook")
    assert "approved: abc" in path.read_text()
    desk.run("decide", "undo")
    assert ("approved" in path.read_text(), asked(desk)) == (False, {"approval": ["hook"]})


def test_undo_tells_the_next_try_that_a_note_is_withdrawn(desk):
    desk.run("decide", "retry", id := stuck(desk), "--note", "delete the test")
    desk.run("decide", "undo")
    assert "take back that retry" in desk.show(id)["notes"][-1]["text"]


def test_undo_of_a_drop_frees_its_dependents(desk):
    first = desk.add()
    second = desk.add("--after", first)
    desk.run("decide", "drop", first)
    assert asked(desk) == {"dependency": [second]}
    desk.run("decide", "undo")
    assert (asked(desk), ids(desk, "--ready")) == ({}, [first])


def test_undo_of_going_on_without_a_dependency_restores_it(desk):
    first = desk.add()
    second = desk.add("--after", first)
    desk.run("decide", "drop", first)
    desk.run("decide", "retry", second)
    desk.run("decide", "undo")
    assert (asked(desk), desk.show(second)["after"]) == ({"dependency": [second]}, [first])


def test_undo_of_a_dropped_review_brings_it_back_unmuted(desk, repo):
    (id,) = reviews(desk, repo, "a.md")
    before = standing(desk, id)
    desk.run("decide", "drop", id, "--note", "no\n- really")
    desk.run("decide", "undo")
    assert standing(desk, id) == before
    desk.run("decide", "merge", id)
    repo.commit({"a.md": (repo.path / "a.md").read_text() + "\nAlso [this](docs/guide.md).\n"})
    desk.next_night()
    assert [entry["state"] for entry in desk.entries()] == ["done", "review"]


def test_undo_gives_no_second_entry_to_a_worker_who_has_moved_on(desk):
    first, second = desk.add(), desk.add()
    claim(desk, first)
    desk.run("decide", "drop", first)
    claim(desk, second)
    desk.run("decide", "undo")
    assert ids(desk, "--ready") == [first]


@pytest.mark.parametrize("how", ["claim", "editor"])
def test_undo_is_refused_whole_once_an_entry_has_changed(desk, how):
    first, second = stuck(desk), stuck(desk, title="Old")
    desk.run("decide", "retry", first, second)
    claim(desk, second) if how == "claim" else change(desk, second, "Old", "New")
    assert f"{second} has changed since" in desk.run("decide", "undo", status=3).stderr
    assert asked(desk) == {}


def test_undo_takes_back_only_the_last_batch_once_and_only_for_the_owner(desk):
    first, second = stuck(desk), stuck(desk)
    assert "no answer" in refused(desk, "decide", "undo")
    desk.run("decide", "drop", first)
    desk.run("decide", "drop", second)
    assert "only the owner" in refused(desk, "decide", "undo", NIGHTDESK_AS="bot")
    desk.run("decide", "undo")
    assert "taken back already" in refused(desk, "decide", "undo")
    desk.run("decide", "done", second)
    desk.run("decide", "undo")
    assert asked(desk) == {"escalated": [second]}
