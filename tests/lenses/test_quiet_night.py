"""What a night keeps from the last one saves work, and hides no change."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lenses
from fleet.git.clone import Clone
from fleet.git.command import Git
from tests.lenses.advisory.osv import publish, record
from tests.repos import Repo

FILES = {
    "README.md": "# Site\n\nSee [the guide](guide.md).\n",
    "guide.md": "# Guide\n",
    "requirements.txt": "left==1.0\n",
    ".editorconfig": "[*]\n",
    ".githooks/pre-commit": "#!/bin/sh\nexit 1\n",
}


def seen_next_night(desk):
    desk.next_night()
    assert desk.events("skipped") == []
    return desk.events("scanned")[-1]["reported"]


def test_each_kind_of_change_is_seen_on_the_next_night(desk, repo, tmp_path):
    repo.commit(FILES)
    hook = Path(shutil.copy(repo.path / ".githooks/pre-commit", repo.path / ".git/hooks"))
    hook.chmod(0o755)
    pack, osv = Repo(tmp_path / "pack", {".editorconfig": "[*]\n"}), tmp_path / "osv"
    publish(osv, record("A-1", "right", "2.0"))
    desk.configure(allow=[], packs=[{"path": str(pack.path)}], advisories={"source": str(osv), "max_age": "9999d"})
    assert seen_next_night(desk) == []
    changes = {
        "pack-drift": lambda: pack.commit({".editorconfig": "[*]\nindent_size = 2\n"}),
        "advisory": lambda: publish(osv, record("A-1", "left", "2.0")),
        "stale-gate": lambda: hook.chmod(0o644),
        "over-budget": lambda: desk.configure(budgets={"README.md": "1 lines"}),
        "dead-path": lambda: repo.move("guide.md", "manual.md"),
    }
    for cls, change in changes.items():
        change()
        seen = seen_next_night(desk)
        assert [sighting["class"] for sighting in seen if sighting.get("new")] == [cls]
    shutil.rmtree(desk.home / "cache")
    assert seen_next_night(desk) == [{key: s[key] for key in s if key != "new"} for s in seen]


def test_an_unchanged_project_costs_one_git_process(desk, repo, monkeypatch):
    repo.commit({"README.md": "# Site\n", "a.py": ""})
    desk.night()
    started, start = [], Git.start
    monkeypatch.setattr(Git, "start", lambda git, *args, **keys: started.append(args[0]) or start(git, *args, **keys))
    assert [sighting["class"] for sighting in seen_next_night(desk)] == ["missing-contract"] * 2
    assert started == ["for-each-ref"]


def test_a_new_version_does_not_repeat_the_old_ones_answers(desk, repo, tmp_path):
    repo.commit({"a.py": ""})
    installed = shutil.copytree(Path(lenses.__file__).parent, tmp_path / "installed/lenses")

    def scan():
        command = [sys.executable, "-P", "-m", "nightdesk", "scan", "--class", "missing-contract"]
        return subprocess.check_output(command, env=os.environ | desk.env() | {"PYTHONPATH": str(installed.parent)})

    assert b"AGENTS.md" in scan()
    with (installed / "missing_contract/__init__.py").open("a") as source:
        source.write("\n\ndef find(view):\n    return []\n")
    assert b"AGENTS.md" not in scan()


@pytest.mark.parametrize("layout", ["usual", "bare", "worktree", "separate", "linked", "sha256"])
def test_a_clone_knows_its_layout_as_git_does(layout, tmp_path):
    repo = Repo(tmp_path / "site", {"a": ""}, *["--object-format=sha256"] * (layout == "sha256"))
    path = repo.path if layout in ("usual", "sha256") else tmp_path / "other"
    if layout == "linked":
        path.symlink_to(repo.path)
    elif layout == "worktree":
        repo.git("worktree", "add", "-q", path)
    elif path != repo.path:
        repo.git("clone", "-q", "--bare" if layout == "bare" else f"--separate-git-dir={tmp_path}/apart", ".", path)
    said = repo.git("-C", path, "rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
    clone = Clone(path)
    assert [clone.object_format, str(clone.common_dir)] == said.split("\n")
