"""What owners do to a clone loses no review, and stops no project."""

import shutil
from datetime import timedelta

import pytest

from fleet.git import plain_copies
from tests.repos import Repo

pytestmark = pytest.mark.slow


@pytest.fixture
def origin(tmp_path):
    origin = Repo(tmp_path / "origin", {"answer": "0\n", "lib/big": "old\n"})
    origin.commit({"test.sh": 'test "$(cat answer)" = 42 && test -s lib/big\n', "lib/big": "new\n"})
    origin.git("config", "uploadpack.allowFilter", "true")
    return origin


@pytest.fixture
def clone(origin, repo, desk):
    """Replace the project's folder with a new clone of `origin`."""

    def clone(*options):
        shutil.rmtree(repo.path)
        origin.git("clone", "-q", *options, origin.path.as_uri(), repo.path)

    desk.hire("echo 42 > answer")
    return clone


def review(desk):
    """Have a task done, and return its branch."""
    desk.add()
    desk.night()
    assert state(desk) == "review"
    return desk.show("t0001")["branch"]


def state(desk):
    return desk.show("t0001")["state"]


def mirror_alone(desk, tmp_path):
    """A copy of the mirror that borrows nothing."""
    [mirror] = desk.home.glob("work/mirrors/*")
    shutil.copytree(mirror, tmp_path / "alone/.git", dirs_exist_ok=True)
    (tmp_path / "alone/.git/objects/info/alternates").unlink()
    return Repo(tmp_path / "alone")


def prune(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def test_a_new_clone_gets_the_branch_back_and_can_then_reject_it(desk, repo, clone, tmp_path):
    clone()
    branch = review(desk)
    tip = repo.git("rev-parse", branch)
    mirror_alone(desk, tmp_path).git("rev-list", "--objects", tip)
    clone()
    desk.next_night()
    assert (state(desk), repo.git("rev-parse", branch)) == ("review", tip)
    repo.git("fsck", "--full")
    repo.git("branch", "-D", branch)
    desk.next_night()
    assert state(desk) == "dropped"


def test_a_new_clone_never_gets_history_that_it_lacks(desk, repo, clone):
    clone()
    private = repo.commit({"private": "1\n"})
    review(desk)
    clone()
    desk.next_night()
    assert state(desk) == "review"
    assert private not in repo.git("cat-file", "--batch-all-objects", "--batch-check")


@pytest.mark.parametrize(("act", "expected"), [("clone", "review"), ("delete", "dropped")])
def test_a_review_from_before_the_lists_of_branches(desk, repo, clone, tmp_path, act, expected):
    clone()
    branch = review(desk)
    [mirror] = desk.home.glob("work/mirrors/*")
    for path in (mirror / "held", mirror / "nightdesk-branches", repo.path / ".git/nightdesk-branches"):
        path.unlink()
    for path in mirror.glob("objects/pack/*"):
        path.unlink()
    clone() if act == "clone" else repo.git("branch", "-D", branch)
    desk.next_night()
    assert (state(desk), repo.branches()) == (expected, [branch] if act == "clone" else [])
    mirror_alone(desk, tmp_path).git("rev-list", "--objects", f"refs/pins/{branch}")


@pytest.mark.parametrize(
    "options",
    [
        "--filter=blob:none --sparse",
        "--filter=tree:0 --sparse",
        "--depth=1",
    ],
)
@pytest.mark.exhaustive("blob:none")
def test_a_clone_that_lacks_objects_is_worked_on_and_merged_into(desk, repo, origin, clone, options):
    clone(*options.split())
    review(desk)
    origin.commit({"lib/more": "1\n"})
    repo.git("pull", "-q")
    desk.run("decide", "merge", "t0001")
    assert (repo.path / "answer").read_text() == "42\n"


@pytest.mark.parametrize("lacks", ["blob:none", "tree:0"])
@pytest.mark.exhaustive("blob:none")
def test_a_squash_is_found_among_commits_whose_files_the_clone_never_had(desk, repo, origin, clone, lacks):
    clone(f"--filter={lacks}", "--sparse")
    review(desk)
    for answer in ("41\n", "0\n", "42\n"):
        origin.commit({"answer": answer})
    origin.commit({"lib/big": "newer\n"})
    repo.git("pull", "-q")
    desk.next_night()
    assert state(desk) == "done"


def test_a_branch_that_was_deleted_for_a_purge_is_done_again(desk, repo, clone):
    clone()
    secret = repo.commit({"oops": "1\n"})
    repo.git("branch", "-D", review(desk))
    repo.git("reset", "-q", "--hard", "HEAD~")
    prune(repo)
    desk.next_night()
    assert (state(desk), len(repo.branches())) == ("review", 1)
    assert secret not in repo.git("cat-file", "--batch-all-objects", "--batch-check")


def test_a_partial_clone_whose_remote_is_away_says_so(desk, origin, clone):
    clone("--filter=blob:none", "--sparse")
    shutil.rmtree(origin.path)
    assert "it is a partial clone" in desk.night()


def test_a_later_shallow_clone_stops_nothing(desk, repo, origin, clone):
    clone("--depth=1")
    review(desk)
    origin.commit({"a": "1"})
    origin.commit({"a": "2"})
    clone("--depth=1")
    desk.next_night()
    assert repo.blob(desk.show("t0001")["branch"], "a") == b"2"


def test_a_bare_mirror_clone_works_where_git_wants_bare_ones_named(desk, repo, clone):
    clone("--mirror")
    repo.git("config", "--global", "safe.bareRepository", "explicit")
    branch = review(desk)
    repo.git("--git-dir=.", "fetch", "-q", "--prune")
    desk.next_night()
    assert state(desk) == "review"
    assert repo.git("--git-dir=.", "show", f"{branch}:answer") == "42"


def test_a_linked_worktree_of_a_clone_that_then_moves(desk, repo, clone, tmp_path):
    clone()
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    desk.configure(projects=[{"path": str(tmp_path / "linked"), "name": "site", "watch": "off"}])
    branch = review(desk)
    moved = Repo(repo.path.rename(tmp_path / "moved"))
    desk.configure(projects=[{"path": str(moved.path), "name": "site", "watch": "off"}])
    moved.git("merge", "-q", branch)
    desk.next_night()
    assert state(desk) == "done"


def test_work_that_was_squashed_upstream_waits_for_the_pull(desk, repo, origin, clone):
    clone()
    repo.git("branch", "-D", review(desk))
    origin.commit({"answer": "42\n"})
    repo.git("fetch", "-q")
    assert "main is 1 commit behind origin/main" in desk.next_night()
    assert state(desk) == "review"
    repo.git("pull", "-q")
    assert "behind" not in desk.next_night()
    assert state(desk) == "done"


@pytest.mark.parametrize("was_held", [True, False])
def test_a_pushing_project_outlives_the_clones_pruning(desk, repo, origin, clone, was_held):
    clone()
    desk.configure(push=True)
    origin.git("switch", "-qc", "feature")
    origin.commit({"f": "1\n"})
    repo.git("fetch", "-q")
    origin.commit({"g": "1\n"})
    origin.git("switch", "-q", "main")
    desk.night()
    if not was_held:
        [mirror] = desk.home.glob("work/mirrors/*")
        for path in (mirror / "held", *mirror.glob("objects/pack/*")):
            path.unlink()
    repo.git("branch", "-rd", "origin/feature")
    prune(repo)
    origin.git("merge", "-q", "feature")
    assert origin.blob(review(desk), "f") == b"1\n"


def test_old_failed_tries_go_and_waiting_work_stays(desk, repo, clone, tmp_path):
    clone()
    branch = review(desk)
    desk.hire("echo litter > build.out")
    failed = desk.add(title="another", verify="sh test.sh && true")
    desk.next_night()
    (tmp_path / "litter").write_text("litter\n")
    litter = repo.git("hash-object", tmp_path / "litter")
    assert litter in mirror_alone(desk, tmp_path / "before").git("cat-file", "--batch-all-objects", "--batch-check")
    [mirror] = desk.home.glob("work/mirrors/*")
    plain_copies.keep(mirror, litter, tmp_path / "litter")
    desk.run("decide", "drop", failed)
    desk.date += timedelta(days=400)
    desk.night()
    assert not plain_copies.kept_in(mirror)
    after = mirror_alone(desk, tmp_path / "after")
    assert litter not in after.git("cat-file", "--batch-all-objects", "--batch-check")
    assert after.blob(f"refs/pins/{branch}", "answer") == b"42\n"
    after.git("fsck", "--full")

    desk.run("decide", "drop", "t0001")
    for _ in range(2):
        desk.date += timedelta(days=400)
        desk.night()
    assert mirror_alone(desk, tmp_path / "last").git("cat-file", "-t", f"refs/pins/{branch}") == "blob"
