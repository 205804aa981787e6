import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.repos import Repo

DEAD = ("--class", "dead-path")


@pytest.fixture
def mixed(desk, repo, tmp_path):
    """`site` has a finding to file and an ignored one, `wiki` has a flood, and `empty` cannot be scanned."""
    repo.commit({"a b.md": "[x](old.md)\n", "archive/c.md": "[x](../old.md)\n", "old.md": "# Old\n"})
    repo.move("old.md", "new.md")
    wiki = Repo(tmp_path / "wiki", {"README.md": "[a](a.md)\n[b](b.md)\n", "a.md": "a\n", "b.md": "b\n"})
    wiki.commit({"a.md": None, "b.md": None})
    desk.enrol(wiki)
    desk.enrol(Repo(tmp_path / "empty"))
    desk.configure(max_filed=1, ignore=[{"path": "archive/", "reason": "frozen {since} [the](move)"}])
    return desk


def test_people_see_what_was_ignored_held_back_and_skipped(mixed):
    result = mixed.run("scan", *DEAD)
    assert "  Ignored\n    1 finding in archive/: frozen {since} [the](move)\n" in result.stdout
    assert "wiki\n  Reported only\n    README.md\n" in result.stdout
    assert "  Held back\n    2 dead-path findings would pass max_filed (1), so none is filed\n" in result.stdout
    assert "empty\n  Skipped\n    dead-path: " in result.stdout
    assert result.stderr == (
        "3 findings in 2 projects: 1 to file, 2 reported only, 1 with a repair. "
        "1 more ignored. 1 skip, so there may be more.\n"
    )


def test_json_holds_what_was_ignored_and_held_back(mixed):
    result = mixed.json("scan", *DEAD)
    reason = "frozen {since} [the](move)"
    assert result["ignored"] == [{"project": "site", "path": "archive/", "class": None, "reason": reason, "count": 1}]
    assert [(one["project"], one["class"], one["count"]) for one in result["held_back"]] == [("wiki", "dead-path", 2)]
    assert json.loads(mixed.run("scan", *DEAD, "--format", "json").stdout) == result
    assert "either --json or" in mixed.run("scan", "--json", "--format", "sarif", status=2).stderr


def test_sarif_has_a_run_for_each_project_and_calls_no_unscanned_one_clean(mixed):
    log = json.loads(mixed.run("scan", *DEAD, "--format", "sarif").stdout)
    runs = {run["properties"]["project"]: run for run in log["runs"]}
    (result,) = runs["site"]["results"]
    assert (log["version"], result["ruleId"], result["level"]) == ("2.1.0", "dead-path", "warning")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.md", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 1},
    }
    told = {name: run["invocations"][0]["toolConfigurationNotifications"] for name, run in runs.items()}
    assert told["site"][0]["message"]["text"].endswith(r"frozen {{since}} \[the\](move)")
    assert "max_filed" in told["wiki"][0]["message"]["text"]
    assert ("results" in runs["empty"], runs["empty"]["invocations"][0]["executionSuccessful"]) == (False, False)


def test_progress_shows_on_a_terminal_and_costs_no_import_elsewhere(mixed):
    ours, terminal = pty.openpty()
    command = [sys.executable, "-P", "-m", "nightdesk", "scan", *DEAD, "--json"]
    env, shown = os.environ | mixed.env() | {"TERM": "xterm"}, b""
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=terminal) as scan:
        os.close(terminal)
        with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):
            while data := screen.read(4096):
                shown += data
        assert len(json.load(scan.stdout)["findings"]) == 3
    assert b"scanning wiki" in shown
    _, said = mixed.start("scan", *DEAD, "--json", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert ("lenses.policy" in said, " rich" in said, "scanning" in said) == (True, False, False)
