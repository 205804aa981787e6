"""In the sandbox, every step reads its own history, cannot change it, and finds no other object."""

import pytest

from fleet.process import sandbox
from tests.fleet.process.sandbox.helpers import FIX, logs, put, works
from tests.repos import Repo

pytestmark = pytest.mark.slow

LOOK = """#!/bin/sh
set -e
git blame answer > /dev/null
git cat-file -e HEAD~1
test -z "$(git cat-file --batch-all-objects --batch | grep -a DECOY)"
for pack in "$(cat .git/objects/info/alternates)"/pack/*; do
    if chmod u+w "$pack" 2> /dev/null; then exit 1; fi
done
"""
EMPTY_SARIF = '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": []}]}'


def test_no_step_finds_a_stash_or_another_branch(boxed, task, repo, user):
    repo.commit({"look.sh": LOOK.replace("DECOY", "DEC''OY")})
    repo.git("switch", "-qc", "private")
    repo.commit({"plan": "DECOY plan\n"})
    repo.git("switch", "-q", "main")
    put(repo.path / ".env")
    repo.git("stash", "-q", "--all")
    boxed.enrol(repo, setup="sh look.sh", check="sh look.sh")
    boxed.configure(lenses={"lint": {"command": ["sh", "-c", f"sh look.sh && echo '{EMPTY_SARIF}'"]}})
    boxed.hire(f"sh look.sh && {FIX}")
    boxed.night()
    assert boxed.show(task)["state"] == "review", logs(boxed)
    assert boxed.json("scan", repo.path, "--class", "lint")["skipped"] == []


def test_history_that_a_project_shares_is_hidden_in_a_system_folder(boxed, task, repo, tmp_path, monkeypatch):
    opt = tmp_path / "opt"
    put(opt / "tool", "tool\n")
    monkeypatch.setattr(sandbox, "SYSTEM_FOLDERS", (*sandbox.SYSTEM_FOLDERS, opt))
    repo.git("clone", "-q", "--bare", ".", str(opt / "lender.git"))
    repo.git("clone", "-q", "--bare", ".", str(opt / "remote.git"))
    repo.git("clone", "-q", "--shared", str(opt / "lender.git"), str(opt / "main"))
    main = Repo(opt / "main")
    main.git("remote", "set-url", "origin", "../remote.git")
    main.git("worktree", "add", "-q", str(opt / "private"))
    main.git("worktree", "add", "-q", str(tmp_path / "linked"))
    boxed.configure(projects=[{"name": "site", "path": str(tmp_path / "linked")}])
    assert works(boxed, f"find {opt} -type f") == [str(opt / "tool")]
