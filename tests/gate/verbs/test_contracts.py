"""Choosing an entry's kind of contract."""

import pytest

from tests.gate.helpers import PLAIN, refused, write

ADD = ("add", "--project", "site", "--title", "x")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--new-test", ("new-test", None, None)),
        ("--new-test --verify make", ("new-test", "make", None)),
        ("--verify make --repeat 25", ("repeat", "make", 25)),
        ("--unverified", ("unverified", None, None)),
    ],
)
def test_add_edit_and_rank_take_each_contract(desk, repo, flags, expected):
    desk.enrol(repo, check="make check")
    idea, unverified = desk.json(*ADD, "--proposal")["id"], desk.json(*ADD, "--unverified")["id"]
    for command in (ADD, ("edit", unverified), ("rank", idea, 1)):
        entry = desk.json(*command, *flags.split())
        assert (entry["contract"], entry["verify"], entry["repeat"], entry["needs"]) == (*expected, None)


def test_a_file_of_drafts_takes_each_contract(desk):
    drafts = "- {title: a, verify: make, repeat: 3}\n- {title: b, verify: make, new_test: true}\n"
    added = desk.json("add", "--project", "site", "--from", "-", stdin=drafts + "- {title: c, unverified: true}")
    assert [entry["contract"] for entry in added] == ["repeat", "new-test", "unverified"]


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ("", "--new-test"),
        ("--new-test", "give site a check"),
        ("--repeat 5", "needs --verify"),
        ("--unverified --verify make", "takes no --verify"),
        ("--unverified --new-test", "two contracts"),
        ("--new-test --verify make --repeat 5", "two contracts"),
        ("--new-test --verify make --check-only", "--check-only"),
        ("--unverified --check-only", "--check-only"),
    ],
)
def test_a_contract_that_makes_no_sense_is_refused(desk, flags, why):
    assert why in refused(desk, *ADD, *flags.split(), status=2)


def test_an_edit_cannot_leave_a_new_test_with_nothing_to_run_it(desk):
    id = desk.add("--new-test")
    assert "give site a check" in refused(desk, "edit", id, "--verify", "", status=2)


def test_a_new_kind_replaces_the_old(desk):
    id = desk.add("--repeat", 5)
    steps = ("--new-test", "--no-new-test", "--repeat=4", "--no-repeat", "--unverified")
    kinds = [desk.json("edit", id, flag)["contract"] for flag in steps]
    assert kinds == ["new-test", "verify", "repeat", "verify", "unverified"]


def test_a_file_with_two_contracts_is_a_fault_at_its_line(desk):
    write(desk, "mine", PLAIN.replace("verify:", "unverified: true\nverify:"))
    assert "mine.md:4" in desk.run("show", "mine", status=2).stderr
