"""Nothing that a remote worker hands in brings a secret into the desk's files or branches."""

from tests.drain.reviews.test_secrets import SECRET, stored_text
from tests.fleet.secrets.made_up import github_token


def test_a_remote_workers_texts_and_commits_are_checked(desk, repo, task, far, tmp_path):
    (tmp_path / ".netrc").write_text(f"machine mirror.invalid login ada password {SECRET}\n")
    desk.enrol(repo, reads=[str(tmp_path / ".netrc")])
    add = ("add", "--project", "site", "--title", f"Rotate {SECRET}", "--facts", github_token())
    far(*add, "--unverified")
    far(*add, "--verify", f"PW={SECRET} sh test.sh", status=3)
    far(*add, "--unverified", "--lock", f"keys/{SECRET}", status=3)
    token = far("claim", task).stdout.partition("token: ")[2].split()[0]
    far("note", task, f"I used {SECRET}", "--token", token)
    repo.git("switch", "-c", "work")
    repo.commit({"notes": SECRET})
    repo.commit({"notes": None, "answer": "42\n"})
    repo.git("bundle", "create", str(tmp_path / "work.bundle"), "main..work")
    refused = far("finish", task, "--token", token, "--bundle", str(tmp_path / "work.bundle"), status=3)
    assert "it wrote a credential from .netrc into notes" in refused.stderr
    stored = stored_text(desk)
    assert (repo.branches(), "I used ***" in stored) == ([], True)
    assert SECRET not in stored and github_token() not in stored
