"""An entry asks for one approval at a time, and no kind of approval may erase another."""

import pytest

from gate.model.entry import StoredFinding
from gate.model.roles import Actor
from gate.verbs import adding, approving, filing
from tests.gate.helpers import claim, gate_of

PLAN = "This plan waits for your approval. May the work go on?"
VERIFY = "A worker wrote this command, and it would run as you, with no sandbox. Allow it?"
REPAIR = "This changes your clone, and waits for your word. Allow it?"


def questions(desk):
    return [group["question"] for group in desk.json("decide")["groups"]]


def add_as_child(desk):
    """The id of an entry whose verify a child wrote."""
    with gate_of(desk).batch(Actor("child", "bot")) as batch:
        (entry_file,) = adding.add(batch, [adding.Draft(project="site", title="x", verify="sh test.sh")], ["site"])
    return entry_file.entry.id


def ask_about_verify(desk, id):
    with gate_of(desk).batch() as batch:
        approving.require_for_verify(batch, id)


def file_hook_repair(desk):
    repair = filing.InPlaceRepair("steps", "install the hook", "it changes the clone")
    findings = [StoredFinding(subject="pre-commit")]
    group = filing.FindingGroup("site", "stale-gate", "hook", [], findings, lambda _: ("Hook", "off"), lambda _: repair)
    with gate_of(desk).batch(Actor("lens", "stale-gate")) as batch:
        filing.file(batch, group, ["stale-gate"])


def test_a_night_leaves_a_workers_question_about_its_plan_on_a_lenses_entry(desk, repo):
    repo.commit({"README.md": "See [the old page](docs/old.md).\n", "docs/old.md": "Old.\n"})
    repo.git("rm", "-q", "docs/old.md")
    repo.commit()
    desk.night()
    (entry,) = desk.entries()
    token = claim(desk, entry["id"])
    desk.run("propose", entry["id"], "Take the link out", "--approval", "--token", token)
    desk.run("release", entry["id"], "--token", token)
    desk.hire("echo 'No link.' > README.md")
    desk.next_night()
    assert (questions(desk), repo.branches()) == ([PLAN], [])
    desk.run("decide", "approve", entry["id"])
    desk.next_night()
    assert desk.show(entry["id"])["state"] == "review"


def test_a_verify_waits_its_turn_behind_an_open_plan(desk, repo):
    repo.commit({"test.sh": "exit 1\n"})
    id = add_as_child(desk)
    desk.run("propose", id, "First plan", "--approval")
    desk.hire("true")
    desk.night()
    assert questions(desk) == [PLAN]
    desk.run("decide", "approve", id)
    desk.next_night()
    assert (questions(desk), desk.show(id)["attempts"]) == ([VERIFY], [])


@pytest.mark.parametrize(("plan", "asked"), [("First plan", []), ("Second plan", [PLAN])])
def test_only_a_changed_plan_comes_back_after_a_verify_was_approved(desk, plan, asked):
    id = add_as_child(desk)
    desk.run("propose", id, "First plan", "--approval")
    desk.run("decide", "approve", id)
    ask_about_verify(desk, id)
    assert questions(desk) == [VERIFY]
    desk.run("decide", "approve", id)
    desk.run("propose", id, plan)
    assert questions(desk) == asked


def test_a_repair_waits_its_turn_behind_an_open_plan(desk):
    file_hook_repair(desk)
    assert questions(desk) == [REPAIR]
    desk.run("propose", "t0001", "Use another hook", "--approval")
    file_hook_repair(desk)
    assert questions(desk) == [PLAN]
    desk.run("decide", "approve", "t0001")
    file_hook_repair(desk)
    assert questions(desk) == [REPAIR]


def test_a_question_about_mixed_kinds_of_approval_names_none(desk):
    ask_about_verify(desk, add_as_child(desk))
    desk.run("propose", desk.add(), "A plan", "--approval")
    assert questions(desk) == ["This waits for your approval. Allow it?"]


def test_a_plans_approval_ends_when_the_findings_change_and_a_new_plan_comes_back(desk, repo):
    repo.commit({"README.md": "[old](docs/old.md)\n", "docs/old.md": "Old.\n"})
    repo.commit({"docs/old.md": None})
    desk.night()
    desk.run("propose", "t0001", "Unlink it", "--approval")
    desk.run("decide", "approve", "t0001")
    desk.next_night()
    assert desk.show("t0001")["approved"]
    repo.commit({"README.md": "[old](docs/old.md) [older](docs/older.md)\n"})
    desk.next_night()
    assert not desk.show("t0001")["approved"]
    assert desk.json("propose", "t0001", "Unlink it")["reason"] == "approval"


def test_an_approved_plan_is_no_approval_of_a_hooks_repair(desk, repo):
    script = "#!/bin/sh\nmake lint\n"
    repo.write({".githooks/pre-commit": script, ".git/hooks/pre-commit": script})
    (repo.path / ".githooks/pre-commit").chmod(0o755)
    repo.commit({"test.sh": "false\n"})
    hook = repo.path / ".git/hooks/pre-commit"
    desk.night()
    hook.chmod(0o644)
    desk.next_night()
    desk.run("propose", "t0002", "Find out who turns it off", "--approval")
    approve_in_mid_night = f"env -u NIGHTDESK_OUTBOX NIGHTDESK_HOME={desk.home} nightdesk decide approve t0002"
    desk.hire(approve_in_mid_night)
    desk.add()
    desk.next_night()
    assert (desk.show("t0002")["attempts"][-1]["outcome"], hook.stat().st_mode & 0o111) == ("interrupted", 0)
    desk.configure(workers={})
    desk.next_night()
    assert questions(desk) == [REPAIR]
