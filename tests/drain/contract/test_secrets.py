"""Secrets in what a test reports."""

import json

from tests.drain.contract.conftest import BUGGY, SUITE

SECRET = "q7Zk2mVx9Lp4Tn8Rw3Yc6Hd1Bf5Gs0Ja"


def test_a_secret_is_masked_before_its_line_is_cut(buggy, monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    buggy.desk.enrol(buggy.repo, check=SUITE, env=["API_TOKEN"])
    source = "import os\ndef chunks(*_):\n    raise OSError('x' * 165 + os.getenv('API_TOKEN'))\n"
    buggy.repo.commit({"upload.py": source})
    id = buggy.task()
    _, attempt = buggy.judged(id, {"note.md": BUGGY})
    shown = json.dumps(attempt) + buggy.prompt
    assert "xxxx" in shown
    assert SECRET[:8] not in shown


def test_a_secret_of_many_lines_is_masked_though_only_some_are_kept(buggy, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "\n".join(f"{SECRET}{number}" for number in range(25)))
    buggy.desk.enrol(buggy.repo, env=["API_TOKEN"])
    buggy.repo.commit({"upload.py": "import os\ndef chunks(*_):\n    raise OSError(os.getenv('API_TOKEN'))\n"})
    shown = buggy.desk.run("verify", buggy.task(), status=1).output
    assert "OSError" in shown
    assert SECRET not in shown
