"""The owner edits an entry, or the clone, between the desk's steps."""

import subprocess

import pytest

from tests.gate.helpers import change, file_of, write
from tests.repos import Repo

pytestmark = pytest.mark.slow

FIX = "echo 42 > answer"


def test_a_verified_try_keeps_the_owners_result_and_the_sitting_shows_the_last_verdict(desk, task):
    desk.run("edit", task, "--result", "It must print 42.")
    desk.hire(FIX)
    desk.night()
    desk.run("decide", "retry", task)
    desk.night()
    entry = desk.show(task)
    assert entry["result"].startswith("It must print 42.\n- Verified by the desk")
    [item] = desk.json("decide")["groups"][0]["entries"]
    said = str(item["evidence"])
    assert (said.count("Verified by the desk"), f"on the branch {entry['branch']}." in said) == (1, True)


@pytest.mark.parametrize("how", ["verify, by hand", "project, by hand", "project, by edit"])
def test_that_another_contract_was_red_closes_nothing(desk, task, tmp_path, how):
    desk.enrol(Repo(tmp_path / "api", {"test.sh": "true\n"}))
    desk.hire("true")
    desk.night()
    if how == "project, by edit":
        desk.run("edit", task, "--project", "api")
    else:
        change(desk, task, *(("sh test.sh", "git status") if "verify" in how else ("project: site", "project: api")))
    desk.next_night()
    assert (desk.show(task)["state"], desk.show(task)["reason"]) == ("pending", "green")


def failed_merge(desk, id):
    """Why the merge is refused. The review stays, and is no longer offered as verified."""
    why = desk.run("decide", "merge", id, status=3).stderr
    entry = desk.show(id)
    assert (entry["state"], entry["reason"]) == ("review", "unmergeable")
    return why


def test_a_verify_that_changed_during_the_review_is_run_before_the_merge(desk, repo, task):
    desk.hire(FIX)
    desk.night()
    desk.run("edit", task, "--verify", "sh stricter.sh")
    assert "not merged" in failed_merge(desk, task)
    assert repo.blob("main", "answer") == b"41\n"
    desk.run("edit", task, "--verify", "sh -e test.sh")
    desk.run("decide", "merge", task)
    assert repo.blob("main", "answer") == b"42\n"


@pytest.mark.parametrize("state", ["in_progress", "review"])
def test_a_copy_with_a_contract_of_its_own_is_a_new_task(desk, task, state):
    desk.hire(FIX)
    desk.run(*(["night"] if state == "review" else ["claim", "--as", "ann"]))
    write(desk, "copy", file_of(desk, task).read_text().replace("sh test.sh", "sh other.sh", 1))
    copy = desk.show("copy")
    assert (desk.show(task)["state"], copy["state"], copy["holder"], copy["branch"]) == (state, "pending", None, None)


@pytest.mark.parametrize("edited", ["## Facts\n", "title: ", "locks:\n- ", None])
def test_what_the_owner_edited_outlasts_new_findings(desk, repo, edited):
    repo.commit({"README.md": "[a](a.md)\n"})
    desk.night()
    if edited:
        change(desk, "t0001", f"\n{edited}", f"\n{edited}Ask first. ")
    repo.commit({"README.md": "[a](a.md) [b](b.md)\n"})
    desk.next_night()
    entry = desk.show("t0001")
    assert "b.md" in entry["facts"]
    assert ["Ask first." in note["text"] for note in entry["notes"]] == [True] * bool(edited)


def test_deleting_a_lens_entry_mutes_nothing(desk, repo):
    repo.commit({"README.md": "[a](a.md)\n"})
    desk.night()
    file_of(desk, "t0001").unlink()
    desk.next_night()
    assert [entry["state"] for entry in desk.entries()] == ["dropped", "pending"]


def test_a_default_branch_that_is_renamed_is_followed(desk, repo, tmp_path):
    origin = Repo(tmp_path / "origin", {"README.md": "# Fine\n"}, "-b", "master")
    repo.git("clone", origin.path, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    desk.configure(projects=[{"path": str(clone.path)}])
    clone.git("branch", "-m", "master", "main")
    clone.commit({"README.md": "[a](a.md)\n"})
    desk.night()
    assert [entry["class"] for entry in desk.entries()] == ["dead-path"]


@pytest.mark.parametrize("undoing", ["reset --hard HEAD~", "commit --amend -m Mended"])
def test_a_review_never_brings_back_what_was_taken_off_the_base(desk, repo, task, undoing):
    repo.commit({"password": "secret\n", "other": ""})
    desk.hire(FIX)
    desk.night()
    repo.git("rm", "password")
    repo.git(*undoing.split())
    assert "holds commits that main no longer has" in failed_merge(desk, task)
    desk.next_night()
    desk.run("decide", "merge", task)
    assert (repo.blob("main", "answer"), repo.git("log", "main", "--", "password")) == (b"42\n", "")


@pytest.mark.parametrize(
    ("terms", "why"), [("--protect README.md", "protected"), ("--lock answer", "outside its locks"), ("", "check")]
)
def test_terms_that_were_tightened_during_the_review_hold_at_the_merge(desk, repo, task, terms, why):
    desk.hire("echo 42 | tee answer README.md")
    desk.night()
    if terms:
        desk.run("edit", task, *terms.split())
    else:
        desk.enrol(repo, check="false")
    assert why in failed_merge(desk, task)


def test_an_entry_that_is_moved_by_hand_leaves_its_try_behind(desk, task, tmp_path):
    desk.enrol(Repo(tmp_path / "api", {"test.sh": "true\n"}))
    desk.hire(f"sed -i.bak 's/project: site/project: api/' {file_of(desk, task)}")
    desk.night()
    desk.next_night()
    assert (desk.show(task)["state"], desk.show(task)["reason"]) == ("pending", "green")


def test_an_entry_that_is_moved_by_hand_in_review_is_done_again_there(desk, task, tmp_path):
    desk.enrol(api := Repo(tmp_path / "api", {"test.sh": "grep 42 answer\n"}))
    desk.hire(FIX)
    desk.night()
    change(desk, task, "project: site", "project: api")
    desk.next_night()
    assert api.branches() == [desk.show(task)["branch"]]


def test_the_command_for_a_merge_by_hand_leaves_out_a_dropped_repair(desk, renamed):
    renamed.commit({"a.md": "[a](docs/guide.md)\n"})
    desk.night()
    desk.run("decide", "drop", "t0001")
    renamed.write({"a.md": "Mine.\n"})
    command = desk.run("decide", "merge", "t0002", status=1).stderr.partition("or run:")[2]
    renamed.git("restore", "a.md")
    subprocess.run(["sh", "-c", command], check=True, capture_output=True)
    assert [b"manual" in renamed.blob("main", name) for name in ("README.md", "a.md")] == [False, True]
    desk.next_night()
    assert [entry["state"] for entry in desk.entries()] == ["dropped", "done"]
