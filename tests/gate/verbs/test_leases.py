import json
from datetime import timedelta

import pytest

from gate.verbs import leases
from tests.gate.helpers import assert_agreement, claim, file_of, gate_of, ids, refused


def test_of_eight_processes_that_claim_one_entry_one_wins(desk):
    id = desk.add()
    racers = [desk.start("claim", id, "--as", f"w{number}", "--json") for number in range(8)]
    outputs = [racer.communicate()[0] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0] + [3] * 7
    assert json.loads("".join(outputs))["holder"] == desk.show(id)["holder"]
    assert desk.events("refused") == []
    assert_agreement(desk)


def test_eight_processes_add_notes_and_none_is_lost(desk):
    id, texts = desk.add(), [f"note {number}" for number in range(8)]
    racers = [desk.start("note", id, text) for text in texts]
    assert [racer.communicate()[1] for racer in racers] == [""] * 8
    entry = desk.show(id)
    assert (sorted(note["text"] for note in entry["notes"]), entry["version"]) == (texts, 9)
    assert_agreement(desk)


def test_a_reaped_token_writes_nothing(desk):
    id = desk.add()
    token = claim(desk, id, "--lease", "2h")
    desk.date += timedelta(days=1)
    claim(desk, id, name="bob")
    for verb in (["note", id, "x"], ["propose", id, "x"], ["escalate", id, "x"], ["renew", id], ["release", id]):
        assert "now held by bob" in refused(desk, *verb, "--token", token)
    assert desk.show(id)["attempts"][0]["outcome"] == "interrupted"
    assert [event["actor"] for event in desk.events("refused")] == ["worker:ann"] * 5


@pytest.mark.parametrize(
    "verb",
    ["note a x", "propose a x", "escalate a x", "edit a --title x", "rank a 1", "decide drop a", "claim a --as w"],
)
def test_a_stale_version_writes_nothing(desk, verb):
    desk.add("--id", "a")
    desk.run("note", "a", "first")
    assert "version 2, not 1" in refused(desk, *verb.split(), "--if-version", 1)
    desk.run(*verb.split(), "--if-version", 2)
    assert desk.show("a")["version"] == 3


def test_renew_starts_the_time_again(desk):
    id = desk.add()
    token = claim(desk, id, "--lease", "36h")
    desk.date += timedelta(days=1)
    desk.run("renew", id, "--token", token)
    desk.date += timedelta(days=1)
    assert "held by ann" in refused(desk, "claim", id, "--as", "bob")
    desk.date += timedelta(days=1)
    assert desk.json("claim", "--as", "bob")["id"] == id


def test_a_lease_without_a_length_lasts_until_released(desk):
    id = desk.add()
    token = claim(desk, id)
    desk.date += timedelta(days=90)
    assert "nothing is ready" in refused(desk, "claim", "--as", "bob")
    assert desk.json("release", id, "--token", token)["state"] == "pending"
    assert "holds no lease" in refused(desk, "note", id, "late", "--token", token)


def test_the_owner_takes_an_entry_back_without_a_token(desk):
    id = desk.add()
    assert claim(desk, id) not in file_of(desk, id).read_text()
    assert desk.json("release", id)["holder"] is None
    assert "nobody holds" in refused(desk, "release", id)


def test_a_worker_holds_one_entry_at_a_time_and_gets_the_most_urgent(desk):
    later, urgent = desk.add(), desk.add("--priority", 1)
    claim(desk)
    assert f"already holds {urgent}" in refused(desk, "claim", later, "--as", "ann")


def test_a_lock_excludes_overlapping_paths_only(desk):
    for id, lock in {"a": "src/", "b": "./src/x.py", "c": "src2", "d": "."}.items():
        desk.add("--id", id, "--lock", lock)
    desk.add("--id", "e")
    token = claim(desk, "a")
    assert ids(desk, "--ready") == ["c", "e"]
    assert "lock on src/x.py with a" in refused(desk, "claim", "b", "--as", "bob")
    desk.run("release", "a", "--token", token)
    assert ids(desk, "--ready") == list("abcde")


@pytest.mark.parametrize("verb", ["list", "claim --as ann"])
def test_a_mistyped_project_is_not_an_empty_queue(desk, verb):
    desk.add()
    assert "did you mean 'site'" in refused(desk, *verb.split(), "--project", "sight", status=2)


@pytest.mark.parametrize(("flags", "was_child"), [([], True), (["--check-only"], False)])
def test_the_reaped_try_of_a_dead_process_is_a_child_unless_it_only_checked(desk, flags, was_child):
    id = desk.add(*flags)
    with gate_of(desk).batch() as batch:
        leases.claim(batch, id, leases.LeaseTerms("ann", process="1-dead"))
    with gate_of(desk).batch() as batch:
        leases.reap(batch)
    (attempt,) = (event["attempt"] for event in desk.events("entry") if event["verb"] == "reap")
    assert (attempt["outcome"], attempt.get("child", False)) == ("interrupted", was_child)
