from datetime import timedelta

import pytest

from gate.model.roles import OWNER, Refused
from gate.verbs import deciding
from tests.gate.helpers import assert_agreement, claim, gate_of, ids, refused


@pytest.mark.parametrize(("answer", "state"), [("retry", "pending"), ("drop", "dropped"), ("done", "done")])
def test_a_decision_settles_all_of_its_entries_or_none(desk, answer, state):
    both = [desk.add(), desk.add()]
    for id in both:
        desk.run("escalate", id, "stuck")
    assert "no entry 'ghost'" in refused(desk, "decide", answer, *both, "ghost")
    desk.run("decide", answer, *both)
    assert [(entry["state"], entry["needs"]) for entry in desk.entries()] == [(state, None)] * 2
    assert_agreement(desk)


def test_a_closed_entry_leaves_the_list_and_voids_its_token_until_reopened(desk):
    id = desk.add()
    token = claim(desk, id)
    assert "still open" in refused(desk, "reopen", id)
    desk.run("decide", "drop", id, "--note", "not worth it")
    assert (ids(desk), desk.show(id)["result"]) == ([], "- not worth it")
    assert "now dropped" in refused(desk, "note", id, "x", "--token", token)
    desk.run("reopen", id)
    assert ids(desk, "--ready") == [id]
    assert_agreement(desk)


def test_three_interrupted_nights_go_to_the_owner_and_retry_starts_the_count_again(desk):
    id = desk.add()
    for _ in range(3):
        claim(desk, id, "--lease", "1h")
        desk.date += timedelta(days=1)
    assert "3 interrupted nights" in desk.run("claim", id, "--as", "ann", status=3).stderr
    desk.run("decide", "retry", id)
    claim(desk, id, "--lease", "1h")
    desk.date += timedelta(days=1)
    assert len(desk.json("claim", id, "--as", "ann")["attempts"]) == 4


def test_an_entry_that_is_not_retry_safe_goes_to_the_owner_after_one_try(desk):
    id = desk.add("--no-retry")
    claim(desk, id, "--lease", "1h")
    desk.date += timedelta(days=1)
    desk.run("claim", "--as", "bob", status=3)
    assert desk.show(id)["reason"] == "unsafe"


def test_edit_changes_the_named_fields_and_no_other(desk):
    id = desk.add("--lock", "src", "--estimate", "5m", "--priority", 1)
    before = desk.show(id)
    desk.run("edit", id, "--title", "New", "--lock", "", "--no-retry", "--priority", 100)
    assert desk.show(id) == before | {"title": "New", "locks": [], "retry_safe": False, "priority": 100, "version": 2}


def test_an_answer_cannot_revive_an_entry_that_the_same_batch_closed(desk):
    id = desk.add()
    with pytest.raises(Refused, match="already done"), gate_of(desk).batch(OWNER) as batch:
        deciding.decide(batch, [deciding.Decision(id, "done"), deciding.Decision(id, "mine")])
    assert desk.show(id)["state"] == "pending"
