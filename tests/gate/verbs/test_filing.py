import shutil

import pytest

from gate.model.entry import StoredFinding
from gate.model.roles import Actor, Refused
from gate.verbs import filing
from tests.gate.helpers import gate_of, ids, refused, write


def file(desk, *subjects, allow=("dead-path",)):
    """The id of the entry that these findings newly file, if any."""
    findings = [StoredFinding(subject=subject) for subject in subjects]
    group = filing.FindingGroup("site", "dead-path", "a.md", ["a.md"], findings, describe)
    with gate_of(desk).batch(Actor("lens", "dead-path"), "file") as batch:
        entry_file = filing.file(batch, group, allow)
    return entry_file and entry_file.entry.id


def describe(findings):
    return "Dead links", " ".join(finding.subject for finding in findings)


def test_a_class_outside_the_allowlist_is_refused_and_traced(desk):
    with pytest.raises(Refused, match="not in 'allow'"):
        file(desk, "x", allow=["advisory"])
    assert ids(desk) == []
    assert [(event["type"], event["actor"]) for event in desk.events()] == [("refused", "lens:dead-path")]


def test_an_open_key_is_refreshed_and_not_filed_twice(desk):
    id = file(desk, "x")
    assert (file(desk, "x"), desk.show(id)["version"]) == (None, 1)
    assert (file(desk, "x", "y"), desk.show(id)["facts"]) == (None, "x y")
    assert "filed by a lens" in refused(desk, "edit", id, "--verify", "make")


def test_dropping_mutes_the_findings_and_not_the_file_until_reopened(desk):
    dropped = file(desk, "x")
    desk.run("decide", "drop", dropped)
    shutil.rmtree(desk.home / "cache")
    assert file(desk, "x") is None
    later = file(desk, "x", "y")
    desk.run("reopen", dropped)
    assert file(desk, "x", "y", "z") is None
    assert [desk.show(id)["facts"] for id in (dropped, later)] == ["x z", "y"]


def test_a_finding_that_returns_names_the_old_entry_and_the_third_time_goes_to_the_owner(desk):
    entries = []
    for _ in range(4):
        entries.append(desk.show(file(desk, "x")))
        desk.run("decide", "done", entries[-1]["id"])
    assert [entry["returns"] for entry in entries] == [None, *(entry["id"] for entry in entries[:3])]
    assert [entry["reason"] for entry in entries] == [None, None, None, "returning"]


def test_an_unreadable_entry_is_not_filed_again(desk):
    write(desk, file(desk, "x"), "broken")
    assert file(desk, "x") is None
