"""Where the owner can merge, what a standing rule merges, and what becomes of the branch."""

import re

import pytest

from drain.reviews import mergeable
from tests.gate.rules.helpers import listed, ruled, write_rule

RULE = "format: 1\nclass: dead-path\nreason: review\nproject: site\ndecision: merge\n"
slow = pytest.mark.slow


@pytest.fixture
def branch(desk, renamed):
    desk.night()
    return renamed.branches()[0]


def is_merged(repo):
    return b"manual.md" in repo.blob("main", "README.md")


def after_judging(monkeypatch, action):
    """Run `action` once, between the first verdict and the merge. Returns the bases that were judged."""
    judge, bases = mergeable.verified_merge, []

    def verified_merge(context, base, *args):
        merged = judge(context, base, *args)
        bases.append(base.commit)
        if len(bases) == 1:
            action()
        return merged

    monkeypatch.setattr(mergeable, "verified_merge", verified_merge)
    return bases


def test_a_merge_from_another_branch_touches_no_file_and_says_what_is_unpushed(desk, renamed, branch, tmp_path):
    renamed.git("remote", "add", "origin", str(tmp_path / "remote"))
    renamed.git("update-ref", "refs/remotes/origin/main", "main")
    renamed.git("switch", "-c", "feature")
    renamed.write({"README.md": "Mine.\n"})
    assert "not pushed to origin/main" in desk.run("decide", "merge", "t0001").stderr
    assert is_merged(renamed) and renamed.branches() == []
    assert (renamed.path / "README.md").read_text() == "Mine.\n"
    assert "not pushed to origin/main" in desk.next_night()
    renamed.git("update-ref", "refs/remotes/origin/main", "main")
    assert "not pushed" not in desk.next_night()


def test_a_linked_worktree_is_merged_into_once_its_changes_are_unrelated(desk, renamed, branch, tmp_path):
    linked = tmp_path / "linked"
    renamed.git("switch", "-c", "feature")
    renamed.git("worktree", "add", str(linked), "main")
    renamed.git("config", "merge.autoStash", "true")
    (linked / "README.md").write_text("Mine.\n")
    (linked / "docs/manual.md").write_text("Mine too.\n")
    assert "uncommitted changes to 'README.md'" in desk.run("decide", "merge", "t0001", status=1).stderr
    renamed.git("-C", str(linked), "restore", "README.md")
    desk.run("decide", "merge", "t0001")
    assert "manual.md" in (linked / "README.md").read_text()
    assert (linked / "docs/manual.md").read_text() == "Mine too.\n"


@slow
def test_a_base_that_is_being_rebased_is_not_moved(desk, renamed, branch):
    renamed.git("-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD")
    assert "you are rebasing main" in desk.run("decide", "merge", "t0001", status=1).stderr
    assert not is_merged(renamed)


def test_a_base_that_moves_after_the_verdict_is_judged_again(desk, repo, task, monkeypatch):
    desk.hire("echo 42 > answer")
    desk.night()
    after_judging(monkeypatch, lambda: repo.commit({"test.sh": 'test "$(cat answer)" = 43\n'}))
    assert "verify exited 1" in desk.run("decide", "merge", task, status=3).stderr
    assert repo.blob("main", "answer") != b"42\n"


@pytest.mark.parametrize("answer", ["drop", pytest.param("snooze", marks=slow)])
def test_an_answer_after_the_verdict_stops_the_merge(desk, renamed, branch, monkeypatch, answer):
    after_judging(monkeypatch, lambda: desk.run("decide", answer, "t0001"))
    desk.run("decide", "merge", "t0001", status=3)
    assert not is_merged(renamed)


def test_a_verdict_that_was_only_an_exit_status_is_not_trusted(desk, repo, tmp_path):
    broken = tmp_path / "broken"
    desk.configure(sandbox="off")
    repo.commit({"test.sh": f'test "$(cat answer)" = 42 && test ! -e {broken}\n'})
    id = desk.add(verify="sh test.sh")
    desk.hire("echo 42 > answer")
    desk.night()
    file = desk.home / "queue" / f"{id}.md"
    file.write_text(re.sub(r"judged_in_full: true", "judged_in_full: false", file.read_text()))
    broken.touch()
    assert "verify exited 1" in desk.run("decide", "merge", id, status=3).stderr


def test_a_dropped_branch_goes_and_undo_brings_it_back(desk, renamed, branch):
    desk.run("decide", "drop", "t0001")
    assert renamed.branches() == []
    desk.run("decide", "undo")
    assert renamed.branches() == [branch]
    renamed.git("switch", branch)
    theirs = renamed.commit({"mine": ""})
    renamed.git("switch", "main")
    desk.run("decide", "drop", "t0001")
    desk.next_night()
    assert renamed.git("rev-parse", branch) == theirs


@slow
def test_undoing_an_approval_removes_its_branch(desk, repo, task):
    desk.hire("echo 7 > answer")
    desk.night()
    desk.run("escalate", task, "look")
    desk.run("decide", "approve", task)
    assert len(repo.branches()) == 1
    desk.run("decide", "undo")
    assert repo.branches() == []
    desk.run("decide", "approve", task)
    assert len(repo.branches()) == 1


def test_merges_become_a_rule_that_leaves_the_checkout_alone(desk, renamed):
    renamed.commit({"a.md": "[a](docs/guide.md)\n", "b.md": "[b](docs/guide.md)\n"})
    desk.night()
    desk.run("decide", "merge", "t0001", "t0002", "t0003")
    assert listed(desk, "offered") == ["dead-path-review-merge.site"]
    desk.run("rules", "accept", "dead-path-review-merge.site")
    main = renamed.commit({"c.md": "[c](docs/guide.md)\n"})
    desk.next_night()
    assert (renamed.git("rev-parse", "main"), ruled(desk)) == (main, [])
    renamed.git("switch", "-c", "feature")
    assert "1 review merged" in desk.next_night()
    assert (ruled(desk), desk.show("t0004")["state"], renamed.branches()) == (["t0004"], "done", [])
    assert b"manual" in renamed.blob("main", "c.md") and "guide" in (renamed.path / "c.md").read_text()


@pytest.mark.parametrize("held", ["flagged", *(pytest.param(way, marks=slow) for way in ("paused", "snoozed"))])
def test_a_rule_leaves_what_is_held_back(desk, renamed, branch, held):
    write_rule(desk, RULE)
    renamed.git("switch", "-c", "feature")
    if held == "flagged":
        file = desk.home / "queue" / "t0001.md"
        file.write_text(re.sub(r"judged_in_full: true", "flags: [read this]", file.read_text()))
    else:
        desk.run(*{"paused": ("pause", "site"), "snoozed": ("decide", "snooze", "t0001")}[held])
        desk.run("rules", "accept", "mine")
    desk.next_night()
    assert (desk.show("t0001")["state"], is_merged(renamed), listed(desk, "active")) == ("review", False, ["mine"])


def test_a_merge_is_judged_again_under_a_changed_check(desk, repo, task):
    desk.enrol(repo, check="true")
    desk.hire("echo 42 > answer")
    desk.night()
    desk.enrol(repo, check="! grep -q 42 answer")
    assert "check" in desk.run("decide", "merge", task, status=3).stderr
    assert repo.blob("main", "answer") != b"42\n"


def test_undoing_a_drop_does_not_bring_back_purged_history(desk, renamed, branch):
    desk.run("decide", "drop", "t0001")
    renamed.git("commit", "--amend", "-m", "Rewritten")
    desk.run("decide", "undo")
    assert renamed.branches() == []
    desk.next_night()
    assert renamed.git("rev-parse", f"{desk.show('t0001')['branch']}^") == renamed.git("rev-parse", "main")


def test_the_dry_run_foresees_what_a_rule_merges(desk, renamed, branch):
    def foreseen():
        return [step["what"] for step in desk.json("night", "--dry-run")["steps"] if step["action"] == "merge"]

    renamed.git("switch", "-c", "feature")
    assert foreseen() == []
    write_rule(desk, RULE)
    renamed.git("switch", "main")
    renamed.commit({"c.md": "[c](docs/guide.md)\n"})
    assert foreseen() == []
    renamed.git("switch", "feature")
    titles = foreseen()
    desk.next_night()
    assert titles == [desk.show(id)["title"] for id in ruled(desk)] and len(titles) == 2
