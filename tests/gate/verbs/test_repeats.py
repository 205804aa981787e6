"""The same `add` twice files once."""

import json

import pytest

from fleet.home import Home
from gate.model.roles import Actor
from gate.storage.batch import Gate
from gate.verbs import leases
from gate.verbs.adding import Draft
from gate.verbs.outbox import OutboxReplay
from nightdesk.api.remote_worker import TokenApi
from nightdesk.api.worker import WorkerApi
from nightdesk.server.remote.calls.asking import AddCall

ADD = ["add", "--project", "site", "--title", "Fix it ", "--verify", "make test", "--facts", "# Why\n\nIt broke.\n"]
pytestmark = pytest.mark.usefixtures("repo")


def test_a_repeat_prints_the_first_id_and_says_so(desk):
    first = desk.run(*ADD, "--lock", "./a.py")
    second = desk.run(*ADD, "--lock", "a.py")
    assert (first.stdout, first.stderr) == ("t0001\n", "")
    assert second.stdout == "t0001\n"
    assert "t0001 is already in the queue" in second.stderr
    assert len(desk.events("entry")) == 1


@pytest.mark.parametrize("flags", [["--priority", "1"], ["--facts", "More."], ["--verify", "make all"], ["--id", "x"]])
def test_an_add_that_differs_is_filed(desk, flags):
    assert desk.json(*ADD)["id"] != desk.json(*ADD, *flags)["id"]


def test_a_closed_entry_can_be_added_again(desk):
    desk.run(*ADD)
    desk.run("decide", "drop", "t0001")
    assert desk.json(*ADD)["id"] == "t0002"


def test_a_file_that_has_grown_adds_only_its_new_entries(desk):
    drafts = [{"project": "site", "title": title, "proposal": True} for title in "aab"]
    desk.run("add", "--from", "-", stdin=json.dumps(drafts[:2]))
    added = desk.json("add", "--from", "-", stdin=json.dumps(drafts))
    assert [(entry["id"], "repeated" in entry) for entry in added] == [
        ("t0001", True),
        ("t0002", True),
        ("t0003", False),
    ]


@pytest.mark.parametrize("remote", [False, True])
def test_a_workers_call_files_once(desk, remote):
    kind = TokenApi if remote else WorkerApi
    call = AddCall(project="site", title="Fix it", verify="make test")
    results = [call.run(kind(Home(desk.home), Actor("worker", "ann", remote=remote))) for _ in range(2)]
    assert [result["id"] for result in results] == ["t0001", "t0001"]


def test_the_owners_add_is_not_answered_with_an_entry_that_nobody_vouches_for(desk):
    api = TokenApi(Home(desk.home), Actor("worker", "ann", remote=True))
    api.add([Draft(project="site", title="Fix it", verify="make test")])
    assert desk.add(title="Fix it", verify="make test") == "t0002"


def test_a_child_that_posts_an_add_twice_files_once(desk):
    gate = Gate(Home(desk.home))
    id = desk.add()
    with gate.batch() as batch:
        token = leases.claim(batch, id, leases.LeaseTerms("w")).token
    line = b'{"verb": "add", "drafts": [{"title": "More", "verify": "make test"}]}\n'
    OutboxReplay(gate, Actor("child", "w", token), id, ["site"]).run(line * 2)
    assert [entry["title"] for entry in desk.entries()] == ["a task", "More"]
