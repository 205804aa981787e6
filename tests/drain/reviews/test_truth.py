"""Only work that is on the base is called merged, and every other ending has its own words."""

import pytest

from tests.drain.reviews.test_merging import RULE
from tests.gate.rules.helpers import listed, write_rule

pytestmark = pytest.mark.slow


def states(desk):
    return [(entry["state"], entry["reason"]) for entry in desk.entries()]


def merge_and_revert(repo, branch):
    repo.git("merge", "--no-ff", "--no-edit", branch)
    repo.git("revert", "--no-edit", "-m1", "HEAD")


def test_a_reverted_task_waits_for_the_owner_and_so_does_what_comes_after_it(desk, repo, task):
    desk.hire("echo 42 > answer")
    desk.add("--after", task, title="build on it", verify="sh more.sh")
    desk.night()
    merge_and_revert(repo, repo.branches()[0])
    note = desk.next_night()
    assert "Handled" not in note and "its merge was undone" in note
    assert states(desk) == [("pending", "reverted"), ("pending", None)]
    assert len([event for event in desk.events("entry") if event["verb"] == "try"]) == 1

    desk.run("decide", "retry", task)
    desk.next_night()
    assert desk.show(task)["state"] == "review"


@pytest.mark.parametrize("undo", [("revert", "--no-edit", "HEAD"), ("reset", "--hard", "HEAD^")])
def test_a_repair_that_is_undone_on_a_later_day_is_not_made_again(desk, renamed, undo):
    desk.night()
    desk.run("decide", "merge", "t0001")
    desk.next_night()
    renamed.git(*undo)
    desk.next_night()
    assert states(desk) == [("pending", "reverted")]
    assert desk.json("stats")[0]["closed"] == 0

    desk.run("decide", "drop", "t0001")
    desk.next_night()
    assert [state for state, _ in states(desk)] == ["dropped"]


def test_decide_merge_does_not_call_reverted_work_merged(desk, renamed):
    desk.night()
    merge_and_revert(renamed, renamed.branches()[0])
    assert "took it out" in desk.run("decide", "merge", "t0001", status=3).output
    assert states(desk) == [("pending", "reverted")]
    assert not desk.events("decided")


def test_work_that_is_partly_reverted_is_not_handled(desk, repo, task):
    desk.hire("echo 42 > answer; echo why > notes")
    desk.night()
    repo.git("merge", repo.branches()[0])
    repo.commit({"answer": "41\n"})
    desk.next_night()
    assert states(desk) == [("pending", "reverted")]


def test_someone_elses_fix_is_not_a_merge(desk, repo, task):
    desk.hire("echo 42 > answer")
    desk.night()
    repo.commit({"answer": "42\n\n"})
    note = desk.next_night()
    assert "Fixed itself: site, find the answer, so its review is not needed." in " ".join(note.split())
    assert "merged" not in note + desk.report()
    assert desk.show(task)["state"] == "done"


def test_a_finding_that_vanished_under_its_review_is_not_a_merge(desk, renamed):
    desk.night()
    renamed.commit({"README.md": None})
    assert "merged" not in desk.next_night()
    assert "Its findings are gone from main" in desk.show("t0001")["result"]


@pytest.mark.parametrize("link", ["docs/guide.md", "nowhere.md"], ids=["in review", "pending"])
def test_a_finding_that_moved_with_its_file_is_neither_merged_nor_fixed(desk, renamed, link):
    renamed.commit({"README.md": f"# Site\n\nSee [the guide]({link}).\n"})
    desk.night()
    renamed.move("README.md", "START.md")
    note = desk.next_night()
    assert "Handled" not in note and "Fixed itself" not in note
    assert "moved to START.md" in desk.show("t0001")["result"]
    assert desk.show("t0002")["title"].endswith("START.md")


def test_merges_that_were_undone_teach_no_rule(desk, renamed):
    renamed.commit({"a.md": "[a](docs/guide.md)\n", "b.md": "[b](docs/guide.md)\n"})
    desk.night()
    desk.run("decide", "merge", "t0001", "t0002", "t0003")
    assert listed(desk, "offered")
    renamed.git("revert", "--no-edit", "HEAD")
    desk.next_night()
    assert [reason for _, reason in states(desk) if reason] == ["reverted"]
    assert not listed(desk, "offered")


def test_a_rule_whose_merge_is_undone_is_suspended(desk, renamed):
    desk.night()
    write_rule(desk, RULE)
    renamed.git("switch", "-c", "feature")
    desk.next_night()
    renamed.git("switch", "main")
    renamed.git("revert", "--no-edit", "HEAD")
    desk.next_night()
    assert (states(desk), listed(desk, "suspended")) == ([("pending", "reverted")], ["mine"])


def test_a_request_that_was_merged_into_another_branch_is_not_merged(desk, renamed, gitea):
    forge = {"kind": "gitea", "token_command": f"echo {gitea.token}"}
    desk.configure(push=True, forges={gitea.host: forge})
    site = gitea.host_repo(renamed)
    site.git("push", "origin", "main:release")
    desk.night()
    site.api("PATCH", "/pulls/1", base="release")
    site.merge(1)
    assert "main does not have its work" in desk.run("decide", "merge", "t0001", status=3).output
    assert "Handled" not in desk.next_night()
    assert states(desk) == [("pending", "reverted")]
