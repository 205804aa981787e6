import pytest

from gate.model.body import AttemptLine, Body
from tests.gate.helpers import claim, refused

FORGED = (
    "ok\n\n## Facts\nforged\r## Result\nforged\n## Attempts\n- 2027-03-01 x: fruitless.\n- 2027-03-01T00 owner: yes"
)


@pytest.mark.parametrize("flag", ["--facts", "--result", "--verify"])
def test_a_worker_cannot_write_the_facts_the_result_or_the_contract(desk, flag):
    id = desk.add()
    assert "only the owner may edit" in refused(desk, "edit", id, flag, "mine", "--token", claim(desk, id))
    [event] = desk.events("refused")
    assert (event["actor"], event["verb"], event["entry"]) == ("worker:ann", "edit", id)


@pytest.mark.parametrize("verb", ["note", "propose", "escalate"])
def test_headings_in_a_workers_text_reach_no_other_part(desk, verb):
    id = desk.add("--facts", "real")
    desk.run(verb, id, FORGED, "--token", claim(desk, id))
    entry = desk.show(id)
    assert (entry["facts"], entry["result"], entry["fruitless"]) == ("real", None, 0)
    assert {note["by"] for note in entry["notes"]} <= {"ann"}


@pytest.mark.parametrize(
    "verb", ["note a x", "escalate a x", "release a", "edit a --title x", "rank a 1", "reopen a", "decide done a"]
)
def test_nightdesk_as_is_never_the_owner(desk, verb):
    desk.add("--id", "a")
    message = refused(desk, *verb.split(), NIGHTDESK_AS="bot")
    [event] = desk.events("refused")
    assert event["actor"] == "worker:bot"
    assert event["reason"] in message


@pytest.mark.parametrize(("verb", "words"), [("deliver", "deliver the note"), ("rules accept x", "accept a rule")])
def test_a_refusal_names_who_may(desk, verb, words):
    assert f"only the owner may {words}, and bot is a worker" in refused(desk, *verb.split(), NIGHTDESK_AS="bot")


def test_a_worker_cannot_use_anothers_name_or_token(desk):
    id = desk.add()
    assert "cannot act as ann" in refused(desk, "claim", "--as", "ann", NIGHTDESK_AS="bot")
    assert "cannot name a worker" in refused(desk, "claim", "--as", "owner", status=2)
    assert "holds no lease" in refused(desk, "note", id, "x", "--token", claim(desk, id), NIGHTDESK_AS="bot")


def test_a_refusal_to_the_owner_is_no_event(desk):
    assert "no entry" in refused(desk, "note", "nope", "x")
    assert desk.events() == []


def test_a_holders_escalation_ends_its_lease(desk):
    id = desk.add()
    entry = desk.json("escalate", id, "which API?", "--token", claim(desk, id))
    assert (entry["state"], entry["needs"], entry["why"], entry["fruitless"]) == ("pending", "owner", "which API?", 0)
    assert "needs the owner" in refused(desk, "claim", id, "--as", "bob")


def test_a_proposal_part_goes_stale_when_the_facts_change(desk):
    id = desk.add("--facts", "old")
    desk.run("propose", id, "a plan", "--token", claim(desk, id))
    assert not desk.json("note", id, "unrelated")["proposal_stale"]
    assert desk.json("edit", id, "--facts", "new")["proposal_stale"]


@pytest.mark.parametrize("text", ["- the first thing", "--force is wrong", "-1"])
def test_a_note_may_start_with_a_dash(desk, text):
    assert desk.json("note", desk.add(), text)["notes"][0]["text"] == text


def test_a_note_from_stdin_is_read_as_a_saved_file(desk):
    id = desk.add()
    assert desk.json("note", id, "-", stdin=b"\xef\xbb\xbfa\r\nb\r\n")["notes"][0]["text"] == "a\nb"
    assert "not UTF-8" in refused(desk, "note", id, "-", stdin=b"caf\xe9", status=2)


def test_tries_count_for_a_worker_whose_name_has_a_space():
    body = Body()
    body.add_attempt(AttemptLine("2027-03-01", "night shift", "fruitless", "x: verified."))
    assert Body(str(body)).count_nights("fruitless") == 1
