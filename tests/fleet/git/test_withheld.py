"""The desk's secrets are in the environment of nothing that git starts, except a login's helper."""

import os

from fleet.config import withheld
from fleet.git.command import Git
from tests.repos import Repo

NAMES = ["FROM_FILE", "FOR_FORGE", "FOR_PROJECT", "FOR_WORKER"]


def test_no_hook_or_filter_gets_a_secret(desk, repo, task, tmp_path, monkeypatch):
    for name in NAMES:
        monkeypatch.setenv(name, f"made-up-{name}")
    monkeypatch.setenv("OWNERS_OWN", "stays")
    (desk.home / "secrets.env").write_text("FROM_FILE=made-up-in-file\nPATH=/bin\n")
    desk.configure(forges={"github.com": {"token_env": "FOR_FORGE"}}, push_home=True)
    desk.enrol(repo, env=["FOR_PROJECT"])
    desk.hire("echo 42 > answer", env=["FOR_WORKER"])
    home = Repo(desk.home, {".gitignore": "/*\n!/queue\n!/traces\n!/.gitignore\n"})
    backup = Repo(tmp_path / "backup")
    home.git("remote", "add", "origin", str(backup.path))
    home.git("push", "-u", "origin", "main:copy")
    home.git("config", "push.default", "upstream")
    seen = tmp_path / "seen"
    seen.mkdir()
    hooks = {"post-merge": repo, "pre-commit": home, "pre-receive": backup}
    for name, place in hooks.items():
        place.write({f".git/hooks/{name}": f"#!/bin/sh\nenv > {seen}/{name}\n"})
        (place.path / ".git/hooks" / name).chmod(0o755)
    repo.write({".git/info/attributes": "answer filter=spy\n"})
    repo.git("config", "filter.spy.smudge", f"env > {seen}/filter; cat")
    desk.night()
    monkeypatch.setenv("FOR_NOTE", "made-up-url")
    desk.configure(notify=["${FOR_NOTE}"])  # Only now, since a merge sends no note.
    desk.run("decide", "merge", task)
    environments = {path.name: path.read_text() for path in seen.iterdir()}
    assert environments.keys() == {*hooks, "filter"}
    for text in environments.values():
        assert "made-up" not in text and "OWNERS_OWN=stays" in text and os.environ["PATH"] in text


def test_only_a_remote_on_another_machine_gets_them_for_its_login(repo, monkeypatch):
    monkeypatch.setenv("FOR_HELPER", "made-up")
    withheld.add(["FOR_HELPER"])
    repo.git("config", f"url.{repo.path}.insteadOf", "https://local.invalid/site")
    git = Git(repo.path)
    addresses = [
        "https://far.invalid/site",
        "me@far.invalid:site",
        "../site",
        "file:///site",
        "https://local.invalid/site",
    ]
    assert ["FOR_HELPER" in git.login(address) for address in addresses] == [True, True, False, False, False]
