"""No secret leaves the desk or stays in its files, whichever way the work or the text came."""

import pytest

from tests.fleet.secrets.made_up import github_token, letters

SECRET = letters(24, seed=11)


def stored_text(desk):
    folders = ("queue", "traces", "logs", "reports")
    return "".join(path.read_text() for name in folders for path in (desk.home / name).rglob("*") if path.is_file())


def test_a_credential_under_reads_is_neither_kept_nor_in_the_binary_diff(desk, repo, task, tmp_path):
    (tmp_path / ".netrc").write_text(f"machine mirror.invalid login ada password {SECRET}\n")
    desk.enrol(repo, reads=[str(tmp_path / ".netrc")])
    desk.hire(f"echo 42 > answer; base64 {tmp_path}/.netrc; printf '\\0' | cat - {tmp_path}/.netrc > dump")
    desk.run("try", task, status=1)
    entry = desk.show(task)
    assert entry["attempts"][0]["detail"] == "it wrote a credential from .netrc into dump"
    assert (entry["kept_work"], repo.branches()) == (False, [])
    assert "***" in stored_text(desk) and "GIT binary patch" not in stored_text(desk)


def test_a_credential_that_is_renewed_during_the_try_is_masked(desk, repo, task, tmp_path):
    (tmp_path / "next").write_text(f'{{"access_token": "{SECRET}"}}')
    desk.enrol(repo, writes=[str(tmp_path / "auth.json")])
    desk.hire(f"cp {tmp_path}/next {tmp_path}/auth.json; echo 42 > answer; tee copy < {tmp_path}/auth.json")
    desk.run("try", task, status=1)
    assert "from auth.json into copy" in stored_text(desk)
    assert SECRET not in stored_text(desk)


@pytest.mark.parametrize("answer", ["approve", "merge"])
def test_work_that_was_judged_before_its_secret_was_known_does_not_leave(desk, repo, task, answer):
    desk.hire(f"echo {42 if answer == 'merge' else 41} > answer; echo {SECRET} > notes", name="script")
    desk.run("try", task, status=0 if answer == "merge" else 1)
    if answer == "approve":
        desk.run("escalate", task, "Will this do?")
    (desk.home / "secrets.env").write_text(f"DEPLOY={SECRET}\n")
    branches = repo.branches()
    said = desk.run("decide", answer, task, status=3 if answer == "merge" else 0, DEPLOY=SECRET).output
    assert "it wrote a credential from secrets.env into notes" in said + stored_text(desk)
    assert (repo.branches(), (repo.path / "notes").exists()) == (branches, False)


def test_what_a_worker_writes_is_masked_and_a_verify_is_refused(desk, repo, task, monkeypatch):
    monkeypatch.setenv("DSN", f"postgres://app:{SECRET}@db.invalid/app")
    desk.enrol(repo, env=["DSN"])
    token = desk.json("claim", task, "--as", "bot")["token"]
    desk.run("note", task, f"{'x' * 185} {SECRET}", "--token", token)
    desk.run("escalate", task, f"postgresql refuses {github_token()}", "--token", token)
    assert desk.show(desk.add(title=f"Rotate {SECRET}"))["title"] == "Rotate ***"
    refused = desk.run("add", "--project", "site", "--title", "t", "--verify", f"PW={SECRET} sh test.sh", status=3)
    assert "its verify holds the value of DSN" in refused.stderr
    stored = stored_text(desk)
    assert "postgresql refuses ***" in stored
    assert SECRET[:8] not in stored and github_token() not in stored


def test_a_finding_that_quotes_a_secret_is_stored_without_it_and_still_followed(desk, repo):
    links = f"[a](guide.md?t={github_token()})\n[b](gone.md?t={github_token()})\n"
    repo.commit({"README.md": links, "guide.md": "# Guide\n", "gone.md": "# Gone\n"})
    repo.commit({"gone.md": None})
    repo.move("guide.md", "docs/guide.md")
    desk.night()
    desk.next_night()
    assert [entry["state"] for entry in desk.entries()] == ["review"]
    desk.run("decide", "merge", "t0001")
    desk.next_night()
    desk.next_night()
    assert sorted(entry["state"] for entry in desk.entries()) == ["done", "pending"]
    assert (repo.path / "README.md").read_text() == links.replace("(guide", "(docs/guide")
    assert github_token() not in stored_text(desk)
