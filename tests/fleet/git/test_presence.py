import pytest

from fleet.git.command import Git
from fleet.git.presence import Change, find_new_path


def page(**lines):
    return {"page": "".join(f"{lines.get(name, name)}\n" for name in "abcdefghij")}


def merge(repo):
    repo.git("merge", "--no-ff", "--no-edit", "work")


def squash(repo):
    repo.git("merge", "--squash", "work")
    repo.commit(message="In my own words")


def pick(repo):
    repo.git("cherry-pick", "work")


def pick_and_amend(repo):
    pick(repo)
    repo.write(page(b="amended"))
    repo.git("commit", "-a", "--amend", "--no-edit")


def squash_and_edit_at_once(repo):
    repo.git("merge", "--squash", "work")
    repo.write(page(b="amended"))
    repo.git("commit", "-a", "--no-edit")


def merge_ours(repo):
    repo.git("merge", "-s", "ours", "--no-edit", "work")


def revert(repo):
    repo.git("revert", "--no-edit", "-m1", "HEAD")


def put_back_by_hand(repo):
    repo.commit(page(i="elsewhere"))


def edit(repo):
    repo.commit(page(b="edited"))


def edit_elsewhere(repo):
    repo.commit({"page": (repo.path / "page").read_text() + "more\n"})


def move(repo):
    repo.move("page", "moved")


def revert_with_a_conflict(repo):
    merged = repo.git("rev-parse", "HEAD")
    edit(repo)
    repo.commit(page(b="settled"), message=f"Revert it\n\nThis reverts commit {merged}.")


@pytest.mark.parametrize(
    ("steps", "state"),
    [
        ([], None),
        ([edit], None),
        ([move], None),
        ([edit_elsewhere], None),
        ([merge], "intact"),
        ([edit_elsewhere, squash], "intact"),
        ([move, pick], "intact"),
        ([squash, move], "intact"),
        ([squash, edit], "edited"),
        ([edit_elsewhere, pick_and_amend], "edited"),
        ([squash_and_edit_at_once], "edited"),
        ([merge, revert], "reverted"),
        ([squash, revert, edit], "reverted"),
        ([pick, put_back_by_hand], "reverted"),
        ([merge, revert, move], "reverted"),
        ([merge, revert_with_a_conflict], "reverted"),
        ([merge_ours], "reverted"),
        ([merge, revert, revert], "intact"),
    ],
)
def test_a_change_is_found_however_it_arrived(repo, steps, state):
    start = repo.commit(page())
    repo.git("switch", "-c", "work")
    end = repo.commit(page(b="mended"), message="Mend b")
    repo.git("switch", "main")
    repo.commit({"other": ""})
    for step in steps:
        step(repo)
    found = Change(Git(repo.path), start, end).find_on("main", since=start)
    assert (found and found.state) == state


def test_rewritten_history_from_before_a_bad_commit_is_not_taken_for_its_fix(repo):
    repo.commit(page())
    start = repo.commit(page(b="bad"))
    end = repo.commit(page(), message="Mend b")
    repo.git("switch", "--orphan", "rewritten")
    repo.commit(page(), message="First")
    repo.commit(page(b="bad"), message="Second")
    assert Change(Git(repo.path), start, end).find_on("rewritten", since=start) is None


def test_only_a_moved_file_has_a_new_path(repo):
    repo.commit({**page(), "kept": "kept\n", "deleted": "deleted\n"})
    repo.move("page", "docs/a *page")
    repo.commit({"deleted": None})
    found = [find_new_path(Git(repo.path), "main", path) for path in ("page", "kept", "deleted", "never")]
    assert found == ["docs/a *page", None, None, None]
