"""The owner edits an entry, or the clone, between the desk's steps."""

import pytest

from tests.gate.helpers import change, file_of, refused, write
from tests.repos import Repo

FIX = "echo 42 > answer"


def test_a_verified_try_keeps_the_owners_result_and_the_sitting_shows_the_last_verdict(desk, task):
    desk.run("edit", task, "--result", "It must print 42.")
    desk.hire(FIX)
    desk.night()
    desk.run("decide", "retry", task)
    desk.night()
    entry = desk.show(task)
    assert entry["result"].startswith("It must print 42.\n- Verified by the desk")
    said = desk.run("decide", "--json").stdout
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


def test_a_verify_that_changed_during_the_review_is_run_before_the_merge(desk, repo, task):
    desk.hire(FIX)
    desk.night()
    desk.run("edit", task, "--verify", "sh stricter.sh")
    assert "not merged" in refused(desk, "decide", "merge", task)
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


@pytest.mark.parametrize("edited", [True, False])
def test_facts_that_the_owner_edited_outlast_new_findings(desk, repo, edited):
    repo.commit({"README.md": "[a](a.md)\n"})
    desk.night()
    if edited:
        change(desk, "t0001", "## Facts\n", "## Facts\nAsk before deleting the link.\n")
    repo.commit({"README.md": "[a](a.md) [b](b.md)\n"})
    desk.next_night()
    entry = desk.show("t0001")
    assert "b.md" in entry["facts"]
    assert ["Ask before deleting the link." in note["text"] for note in entry["notes"]] == [True] * edited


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
