import json

import pytest

from tests.desk import wait_for
from tests.nightdesk.work.conftest import at

ASK = ["ask", "--project", "site", "--title", "Find the answer", "--verify", "sh test.sh", "--as", "asker"]


@pytest.fixture
def message(desk):
    desk.run("attend", "site", "--as", "host")
    return desk.json(*ASK)["message"]["id"]


def ready(desk, minutes=0):
    return [entry["id"] for entry in desk.json("list", "--ready", **at(desk, minutes))]


def test_with_nobody_present_a_request_is_an_ordinary_entry(desk):
    desk.run("attend", "site", "--as", "asker")
    assert (desk.json(*ASK, "--wait")["assignee"], ready(desk)) == (None, ["t0001"])


def test_a_request_reaches_whoever_is_present_and_lapses_with_no_miss(desk, message):
    [waiting] = desk.json("inbox", "--as", "host")
    assert (waiting["verify"], waiting["message"]["sender"], ready(desk)) == ("sh test.sh", "asker", [])
    desk.run("night", **at(desk, 11))
    assert (ready(desk, 11), desk.show("t0001")["misses"]) == (["t0001"], 0)


def test_a_lease_is_presence_and_a_workers_add_is_routed_too(desk):
    desk.run("claim", desk.add(), "--as", "host")
    added = desk.json("add", "--project", "site", "--title", "x", "--verify", "sh test.sh", NIGHTDESK_AS="other")
    assert (added["assignee"], desk.show(desk.add())["assignee"]) == ("host", None)


def test_only_the_addressee_replies_and_only_once(desk, message):
    assert "addressed to host" in desk.run("reply", message, "No", "--as", "other", status=3).stderr
    first = desk.json("reply", message, "Busy", "--decline", "--as", "host")
    assert desk.json("reply", message, "Busy", "--decline", "--as", "host") == first
    assert "different reply" in desk.run("reply", message, "Fine", "--as", "host", status=3).stderr
    assert ready(desk) == ["t0001"]


def test_wait_returns_with_the_answer(desk):
    desk.run("attend", "site", "--as", "host")
    with desk.start(*ASK, "--wait", "--json") as asking:
        [waiting] = wait_for(lambda: desk.json("inbox", "--as", "host"))
        desk.run("reply", waiting["message"]["id"], "After lunch", "--as", "host")
        assert json.loads(asking.communicate(timeout=30)[0])["message"]["reply"] == "After lunch"


def test_the_night_starts_no_child_where_someone_is_present(desk):
    desk.hire("echo 42 > answer")
    id = desk.add()
    desk.run("attend", "site", "--as", "host", "--for", "30m")
    (desk.home / "cache").rename(desk.home / "old-cache")
    desk.night()
    assert (desk.show(id)["attempts"], desk.events("limited")[0]["limit"]) == ([], "attended")
    desk.run("night", **at(desk, 31))
    assert desk.show(id)["state"] == "review"


def test_a_proposal_that_asks_for_approval_holds_up_finish_until_it_has_it(desk, repo):
    id = desk.add()
    token = ["--token", desk.json("claim", id, "--as", "host")["token"]]
    assert "is red" in desk.run("finish", id, *token, status=3).stderr
    repo.commit({"answer": "42"})
    desk.run("propose", id, "Drop the table", "--approval", *token)
    assert "host proposes: Drop the table" in desk.run("decide").stdout
    desk.run("finish", id, *token, status=3)
    desk.run("decide", "approve", id)
    assert desk.json("propose", id, "Drop both tables", *token)["approved"] is False
    desk.run("decide", "approve", id)
    assert desk.json("finish", id, *token)["state"] == "done"


def test_an_escalation_does_not_take_the_place_of_an_approval(desk):
    id = desk.add()
    token = ["--token", desk.json("claim", id, "--as", "host")["token"]]
    desk.run("propose", id, "Drop the table", "--approval", *token)
    desk.run("escalate", id, "I cannot wait", *token)
    assert "host proposes: Drop the table. Then: I cannot wait" in desk.run("decide").stdout
    desk.run("decide", "retry", id, status=3)
    desk.run("decide", "approve", id)


def test_a_child_is_told_that_it_cannot_ask_for_approval(desk, tmp_path):
    outbox = tmp_path / "outbox"
    said = desk.run("propose", desk.add(), "Drop it", "--approval", status=3, NIGHTDESK_OUTBOX=str(outbox)).stderr
    assert ("then `escalate`" in said, outbox.exists()) == (True, False)


def test_a_childs_verify_never_runs_unsandboxed_without_approval(desk, tmp_path):
    desk.add()
    desk.hire(f"nightdesk add --id next --title More --verify 'sh -c \"mkdir {tmp_path}/ran\"; sh test.sh'")
    desk.night()
    assert (desk.show("next")["reason"], (tmp_path / "ran").exists()) == ("approval", False)
    desk.run("decide", "approve", "next")
    desk.night()
    assert (tmp_path / "ran").exists()
