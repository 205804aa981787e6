import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def branch(desk, renamed):
    desk.night()
    return renamed.branches()[0]


def test_a_merged_review_is_done(desk, renamed, branch):
    renamed.commit({"other": ""})
    renamed.git("merge", "--no-edit", branch)
    renamed.git("branch", "-d", branch)
    desk.next_night()
    assert [entry["state"] for entry in desk.entries()] == ["done"]


def test_a_squashed_review_is_done_even_once_the_line_is_edited_again(desk, renamed, branch):
    renamed.git("merge", "--squash", branch)
    renamed.commit()
    renamed.commit({"README.md": "# Site\n\nRead [it](docs/manual.md).\n"})
    renamed.git("branch", "-D", branch)
    desk.next_night()
    assert [entry["state"] for entry in desk.entries()] == ["done"]


def test_a_squashed_task_is_done(desk, repo, task):
    desk.hire("echo 42 > answer")
    desk.night()
    repo.commit({"answer": "42"})
    desk.next_night()
    assert desk.show(task)["state"] == "done"


@pytest.mark.parametrize("pruned", [False, True])
def test_a_deleted_branch_drops_its_findings_and_no_others(desk, renamed, branch, pruned):
    renamed.git("branch", "-D", branch)
    if pruned:
        renamed.git("gc", "--prune=now")
    desk.next_night()
    desk.next_night()
    assert ([entry["state"] for entry in desk.entries()], renamed.branches()) == (["dropped"], [])

    renamed.commit({"README.md": "New first line.\n\n[the guide](docs/guide.md#start) [new](nowhere.txt)\n"})
    desk.next_night()
    facts = desk.show("t0002")["facts"]
    assert "nowhere.txt" in facts and "guide" not in facts


def test_reopening_has_the_work_redone_under_a_new_name(desk, renamed, branch):
    renamed.git("branch", "-D", branch)
    desk.night()
    desk.run("reopen", "t0001")
    desk.night()
    assert renamed.branches() == [f"{branch}-2"]


def test_a_renamed_branch_is_not_taken_for_deleted(desk, renamed, branch):
    renamed.git("branch", "-m", branch, "mine")
    desk.next_night()
    assert desk.show("t0001")["state"] == "review"


def test_a_missing_clone_changes_no_review(desk, renamed, branch):
    renamed.path.rename(renamed.path.with_name("away"))
    desk.next_night()
    assert desk.show("t0001")["state"] == "review"


def test_a_review_that_no_longer_merges_is_redone_and_its_branch_left_alone(desk, renamed, branch):
    tip = renamed.git("rev-parse", branch)
    renamed.commit({"README.md": "# Site\n\nDo read [the guide](docs/guide.md#start).\n"})
    desk.next_night()
    redone = desk.show("t0001")["branch"]
    assert b"Do read [the guide](docs/manual.md" in renamed.blob(redone, "README.md")
    assert renamed.git("rev-parse", branch) == tip


def test_work_that_could_not_be_published_is_published_later_and_never_redone(desk, repo, task, tmp_path):
    desk.hire(f"echo 42 > answer; echo >> {tmp_path}/runs")
    repo.git("branch", "nightdesk")
    assert "could not be made" in desk.night()
    repo.git("branch", "-D", "nightdesk")
    desk.next_night()
    assert repo.blob(desk.show(task)["branch"], "answer") == b"42\n"
    assert (tmp_path / "runs").read_text() == "\n"


def test_merge_fast_forwards_a_clean_checkout(desk, renamed, branch):
    tip = renamed.git("rev-parse", branch)
    desk.run("decide", "merge", "t0001")
    assert renamed.git("rev-parse", "HEAD") == tip
    assert "manual.md" in (renamed.path / "README.md").read_text()
    assert desk.show("t0001")["state"] == "done"


def test_merge_prints_the_command_if_the_owner_has_changed_its_file(desk, renamed, branch):
    renamed.write({"README.md": "Mine."})
    main = renamed.git("rev-parse", "main")
    assert f"merge {branch}" in desk.run("decide", "merge", "t0001", status=1).stderr
    assert (renamed.git("rev-parse", "main"), desk.show("t0001")["state"]) == (main, "review")


def test_merge_verifies_again_on_a_base_that_has_moved(desk, repo, task):
    desk.hire("echo 42 > answer")
    desk.night()
    main = repo.commit({"test.sh": 'test "$(cat answer)" = 43\n'})
    assert "verify exited 1" in desk.run("decide", "merge", task, status=3).stderr
    assert repo.git("rev-parse", "main") == main

    repo.commit({"test.sh": 'test "$(cat answer)" -gt 41\n'})
    desk.run("decide", "merge", task)
    assert (repo.path / "answer").read_text() == "42\n"


def test_merge_settles_the_whole_branch_but_for_what_was_dropped(desk, renamed):
    renamed.commit({"a.md": "[a](docs/guide.md)\n", "b.md": "[b](docs/guide.md)\n"})
    desk.night()
    desk.run("decide", "drop", "t0002")
    desk.run("decide", "merge", "t0001")
    assert [entry["state"] for entry in desk.entries()] == ["done", "dropped", "done"]
    assert ["manual" in (renamed.path / name).read_text() for name in ("a.md", "b.md")] == [False, True]


def test_merge_leaves_a_branch_that_has_changed_to_the_owner(desk, renamed, branch):
    renamed.git("switch", branch)
    renamed.commit({"more": ""})
    renamed.git("switch", "main")
    assert "has changed since it was verified" in desk.run("decide", "merge", "t0001", status=1).stderr


def test_a_worker_cannot_merge(desk, renamed, branch):
    desk.run("decide", "merge", "t0001", status=3, NIGHTDESK_AS="bot")
    assert renamed.git("rev-parse", "main") != renamed.git("rev-parse", branch)
