import pytest

from tests.repos import Repo


@pytest.fixture
def token(desk, task):
    return desk.json("claim", task, "--as", "bot")["token"]


def commit_on_branch(repo, files):
    repo.git("switch", "-C", "work")
    commit = repo.commit(files)
    repo.git("switch", "main")
    return commit


def test_red_keeps_the_lease_and_green_on_the_base_is_done(desk, repo, task, token):
    assert "verify exited 1" in desk.run("finish", task, "--token", token, status=3).stderr
    assert desk.show(task)["holder"] == "bot"
    repo.commit({"answer": "42"})
    entry = desk.json("finish", task, "--token", token)
    assert entry["state"] == "done"
    assert "was red at" in entry["result"]


def test_a_commit_in_the_owners_clone_becomes_a_review(desk, repo, task, token):
    commit = commit_on_branch(repo, {"answer": "42"})
    entry = desk.json("finish", task, "--token", token, "--rev", "work")
    assert (entry["state"], repo.git("rev-parse", entry["branch"])) == ("review", commit)


def test_the_contract_is_the_one_at_the_claim(desk, repo, task, token):
    commit_on_branch(repo, {"answer": "43"})
    desk.run("edit", task, "--verify", "sh -n test.sh")
    desk.run("finish", task, "--token", token, "--rev", "work", status=3)


def test_a_rewritten_test_is_refused(desk, repo, task, token):
    commit_on_branch(repo, {"test.sh": "true"})
    assert "only the harness" in desk.run("finish", task, "--token", token, "--rev", "work", status=3).stderr


@pytest.mark.parametrize("way", ["bundle", "remote"])
def test_work_done_elsewhere_is_fetched_and_verified(desk, repo, task, token, tmp_path, way):
    repo.git("clone", "-q", ".", str(tmp_path / "elsewhere"))
    elsewhere = Repo(tmp_path / "elsewhere")
    commit = commit_on_branch(elsewhere, {"answer": "42"})
    elsewhere.git("bundle", "create", str(tmp_path / "work.bundle"), "main..work")
    repo.git("remote", "add", "origin", str(elsewhere.path))
    flags = ["--bundle", tmp_path / "work.bundle"] if way == "bundle" else ["--rev", "work"]
    assert repo.git("rev-parse", desk.json("finish", task, "--token", token, *flags)["branch"]) == commit


def test_head_means_the_worktree_that_the_worker_is_in(desk, repo, task, token, tmp_path, monkeypatch):
    repo.git("worktree", "add", str(tmp_path / "tree"))
    commit = Repo(tmp_path / "tree").commit({"answer": "42"})
    monkeypatch.chdir(tmp_path / "tree")
    assert repo.git("rev-parse", desk.json("finish", task, "--token", token, "--rev", "HEAD")["branch"]) == commit


def test_head_in_another_clone_is_never_the_owners(desk, repo, task, token, tmp_path, monkeypatch):
    repo.git("clone", "-q", ".", str(tmp_path / "elsewhere"))
    Repo(tmp_path / "elsewhere").commit({"answer": "42", "theirs": ""})
    repo.git("switch", "-c", "private")
    repo.commit({"answer": "42", "private": ""})
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert "--bundle" in desk.run("finish", task, "--token", token, "--rev", "HEAD", status=2).stderr
    monkeypatch.chdir(Repo(tmp_path / "unrelated", {"a": ""}).path)
    assert desk.json("finish", task, "--token", token, "--rev", "HEAD")["state"] == "review"


def test_a_bundle_may_hold_a_tag(desk, repo, task, token, tmp_path):
    commit = commit_on_branch(repo, {"answer": "42"})
    repo.git("tag", "-m", "Done", "v1", "work")
    repo.git("bundle", "create", str(tmp_path / "work.bundle"), "main..v1")
    branch = desk.json("finish", task, "--token", token, "--bundle", tmp_path / "work.bundle")["branch"]
    assert repo.git("rev-parse", branch) == commit


def test_a_branch_that_is_only_older_than_the_fault_is_red(desk, repo, task, token):
    repo.commit({"answer": "42\n"})
    commit_on_branch(repo, {"unrelated": ""})
    repo.commit({"answer": "43\n"})
    assert "on top of today's main" in desk.run("finish", task, "--token", token, "--rev", "work", status=3).stderr


def test_an_unknown_revision_is_named(desk, task, token):
    assert (
        "'--nonsense' is no commit" in desk.run("finish", task, "--token", token, "--rev=--nonsense", status=2).stderr
    )


def test_a_wrong_token_runs_nothing(desk, task, token):
    desk.run("finish", task, "--token", "bot.0000", status=3)
    assert not (desk.home / "logs").exists()
