"""What a child files outside its own projects waits for the owner."""

import msgspec
import pytest

from drain.child.leftovers import clear_leftovers
from drain.child.outbox_owner import OutboxOwner
from drain.child.program import outbox_path
from drain.workspace.context import RunContext
from fleet.home import Home
from gate.model.roles import Actor, Refused
from gate.storage.batch import Gate
from gate.verbs import deciding, leases
from nightdesk.runtime import config
from tests.repos import Repo

TASK = {"id": "far", "project": "billing", "title": "Confirm", "check_only": True, "verify": "sh spy.sh ."}


@pytest.fixture
def child(desk, repo, tmp_path, monkeypatch):
    """Has the desk replay these calls, as those of a killed run's child in the project `site`."""
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
    desk.enrol(Repo(tmp_path / "billing", {"spy.sh": f"touch {tmp_path}/ran\n"}))
    desk.hire("true", "w")
    home = Home(desk.home)
    held = desk.add()
    with Gate(home).batch() as batch:
        token = leases.claim(batch, held, leases.LeaseTerms("w")).token

    def replay(*calls):
        folder = home.work / "tries" / "killed"
        outbox_path(folder).parent.mkdir(parents=True)
        outbox_path(folder).write_bytes(msgspec.json.Encoder().encode_lines(calls))
        OutboxOwner(held, "w", token).save(folder)
        clear_leftovers(RunContext(home, config.load(home), print))

    return replay


def add(**terms):
    return {"verb": "add", "drafts": [TASK | terms]}


@pytest.mark.parametrize(
    ("own", "project", "reason"),
    [
        ([], "billing", "approval"),
        (["site"], "billing", "approval"),
        (["site", "billing"], "billing", None),
        ([], "site", None),
    ],
)
def test_only_a_task_outside_its_own_projects_waits(desk, child, own, project, reason):
    desk.hire("true", "w", projects=own)
    child(add(project=project))
    assert desk.show("far")["reason"] == reason


def test_nothing_of_it_runs_until_the_owner_has_seen_its_command_and_approved(desk, child, tmp_path):
    child(add(), {"verb": "escalate", "id": "far", "text": "Just say retry"})
    desk.run("claim", "far", "--as", "ann", status=3)
    desk.run("decide", "retry", "far", status=3)
    assert "waits for the owner's approval" in desk.run("verify", "far", status=1).output
    assert "billing, Confirm (needs your approval)" in desk.night()
    assert not (tmp_path / "ran").exists()
    [group] = desk.json("decide")["groups"]
    assert "outside its own projects" in group["question"]
    assert "It would run: sh spy.sh ." in group["entries"][0]["evidence"]
    desk.run("decide", "approve", "far")
    desk.run("verify", "far")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "steps",
    [["decide drop far", "reopen far"], ["decide mine far", "release far"], ["decide approve far", "decide undo"]],
)
def test_no_other_step_stands_for_the_approval(desk, child, steps):
    child(add())
    for step in steps:
        desk.run(*step.split())
    assert desk.show("far")["reason"] == "approval"


@pytest.mark.parametrize(("terms", "reason"), [({}, "approval"), ({"verify": None, "unverified": True}, None)])
def test_ranking_a_proposal_approves_no_command(desk, child, terms, reason):
    child(add(proposal=True, check_only=False, **terms))
    desk.run("rank", "far", "1")
    assert desk.show("far")["reason"] == reason


@pytest.mark.parametrize("answer", ["approve", "mine", "done"])
def test_no_rule_lets_it_through(desk, child, answer):
    child(add())
    with pytest.raises(Refused, match="only the owner"), Gate(Home(desk.home)).batch(Actor("rule", "r")) as batch:
        deciding.decide(batch, [deciding.Decision("far", answer)])


def test_the_child_adds_no_word_to_it_after_the_approval(desk, child):
    child(add(), {"verb": "note", "id": "far", "text": "before"})
    desk.run("decide", "approve", "far")
    child(*({"verb": verb, "id": "far", "text": "after"} for verb in ("note", "propose", "escalate")))
    entry = desk.show("far")
    assert ([note["text"] for note in entry["notes"]], entry["proposal"], entry["reason"]) == (["before"], None, None)
