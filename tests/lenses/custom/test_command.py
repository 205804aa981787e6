import json
import shlex
import sys
from pathlib import Path

import pytest

from lenses.custom import running
from lenses.custom.silencing import describe_silencing
from tests.lenses.helpers import object_file

RUFF = [str(Path(sys.executable).with_name("ruff")), "check", "--select", "F", "--output-format", "sarif"]
FOUND = {"file": "app.py", "line": 1, "subject": "s", "message": "m"}
RESULT = {
    "ruleId": "R1",
    "message": {"text": "bad"},
    "locations": [{"physicalLocation": {"artifactLocation": {"uri": "app.py"}}}],
}


@pytest.fixture(autouse=True)
def _app(repo):
    repo.commit({"app.py": "import os\n\nprint(1)\n"})


def printing(document):
    return f"printf %s {shlex.quote(json.dumps(document))}"


def sarif(*results, **run):
    return printing({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": results, **run}]})


def at(**address):
    return RESULT | {"locations": [{"physicalLocation": {"artifactLocation": address}}]}


def scan(desk, command, **keys):
    command = ["sh", "-c", command] if isinstance(command, str) else command
    desk.configure(lenses={"lint": {"command": command, **keys}})
    return desk.json("scan", desk.config["projects"][0]["path"], "--class", "lint")


def test_ruff_reports_then_files_and_only_a_real_fix_meets_the_contract(desk, repo):
    desk.configure(lenses={"ruff": {"command": RUFF}})
    desk.night()
    assert (desk.entries(), "F401" in desk.report()) == ([], True)

    desk.configure(allow=["ruff"])
    desk.hire(r"printf 'import os  # noqa: F401\n\nprint(1)\n' > app.py")
    desk.next_night()
    assert (repo.branches(), "silences the lens" in desk.report()) == ([], True)

    desk.hire("echo 'print(1)' > app.py")
    desk.next_night()
    (entry,) = desk.entries()
    assert (entry["title"], entry["state"]) == ("1 ruff finding in app.py", "review")
    assert repo.blob(entry["branch"], "app.py") == b"print(1)\n"
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_subject_stays_when_lines_move(desk, repo):
    subjects = []
    for padding in ("", "\n\n"):
        repo.commit({"app.py": None} if not padding else {})
        repo.commit({"a b.py": f"{padding}def f(): pass\ndef f(): pass\n"})
        (finding,) = scan(desk, RUFF)["findings"]
        assert (finding["file"], f"line {len(padding) + 1}" in finding["message"]) == ("a b.py", True)
        subjects.append(finding["subject"])
    assert subjects[0] == subjects[1]


def test_it_runs_on_the_commit_in_a_throwaway_checkout_with_only_the_named_variables(desk, repo, monkeypatch):
    monkeypatch.setenv("NAMED", "a-long-secret")
    monkeypatch.setenv("UNNAMED", "leak")
    repo.write({"app.py": "uncommitted\n"})
    template = printing({"findings": [FOUND | {"message": "%s"}]}).replace("printf %s", "printf")
    result = scan(desk, f'{template} "$(head -1 app.py) $NAMED$UNNAMED"; rm app.py', env=["NAMED"])
    assert result["findings"][0]["message"] == "import os ***"
    assert (repo.path / "app.py").read_text() == "uncommitted\n"
    assert list((desk.home / "cache/checkouts").iterdir()) == []


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["no-such-linter"], "could not start"),
        ("true", "no SARIF or scan JSON was printed"),
        ("echo oops; echo 'bad flag' >&2; exit 2", "exited 2: bad flag"),
        (printing({"runs": []}), "neither a SARIF run nor"),
        (printing({"findings": [{"file": 1}]}), "$.findings[0].file"),
        (sarif() + "; exit 2", "nothing was found, yet sh exited 2"),
        (sarif(RESULT) + "; kill -9 $$", "killed by signal 9"),
        (sarif(RESULT, invocations=[{"executionSuccessful": False}]), "its run failed"),
        (sarif(results=None), "its run failed"),
        (sarif(invocations=[{"toolExecutionNotifications": [RESULT | {"level": "error"}]}]), "bad"),
        (printing({"findings": [], "skipped": [{"reason": "no rules"}]}), "no rules"),
        (sarif(at(uri="%2E%2E/other.py")), "outside the repository"),
        (sarif(at(uri="file:///elsewhere/app.py")), "outside the repository"),
        (sarif(at(uri="https://example.invalid/app.py")), "outside the repository"),
        ("yes", "printed more than"),
    ],
)
def test_a_run_that_cannot_be_believed_is_a_skip(desk, monkeypatch, command, reason):
    monkeypatch.setattr(running, "MAX_OUTPUT_BYTES", 100_000)
    result = scan(desk, command)
    assert result["findings"] == []
    assert reason in result["skipped"][0]["reason"]


def test_a_timeout_is_a_skip_whatever_was_printed(desk):
    assert "timed out" in scan(desk, sarif() + "; sleep 60", timeout="1s")["skipped"][0]["reason"]


def test_a_checkout_that_lacks_a_file_is_a_skip(desk, repo):
    object_file(repo, "HEAD:app.py").unlink()
    assert "app.py" in scan(desk, sarif())["skipped"][0]["reason"]


def test_sarif_is_read_through_its_tables_and_without_what_is_suppressed(desk, repo):
    repo.commit({"src/é.py": ""})
    rules = [{"id": "R2", "messageStrings": {"m": {"text": "{0} in {{braces}}"}}}]
    indirect = at(index=0) | {"ruleId": "", "ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}}
    command = sarif(
        indirect,
        RESULT | {"suppressions": [{"kind": "inSource"}]},
        RESULT | {"kind": "pass"},
        RESULT | {"locations": []},
        tool={"driver": {"name": "t", "rules": rules}},
        artifacts=[{"location": {"uri": "%C3%A9.py", "uriBaseId": "SRC"}}],
        originalUriBaseIds={"SRC": {"uri": "src/", "uriBaseId": "%SRCROOT%"}},
    )
    desk.configure(allow=["lint"])
    assert [(one["file"], one["subject"], one["action"]) for one in scan(desk, command)["findings"]] == [
        ("src/é.py", "R2: x in {braces}", "file"),
        (".", "R1: bad", "report"),
    ]


def test_it_runs_again_only_for_a_new_commit_command_or_program_or_after_a_failure(desk, repo, tmp_path):
    program, runs = tmp_path / "linter", tmp_path / "runs"

    def runs_after(*arguments, **keys):
        scan(desk, [str(program), *arguments], **keys)
        return len(runs.read_text())

    program.write_text(f"#!/bin/sh\necho >> {runs}\n")
    program.chmod(0o755)
    assert (runs_after(), runs_after()) == (1, 2)
    program.write_text(program.read_text() + sarif())
    assert (runs_after(), runs_after(), runs_after("-v")) == (3, 3, 4)
    repo.commit()
    assert runs_after() == 5
    program.write_text(program.read_text() + "\n")
    assert runs_after() == 6


def test_it_looks_only_at_its_projects(desk, tmp_path):
    desk.configure(projects=[*desk.config["projects"], str(tmp_path / "other")])
    assert scan(desk, sarif(RESULT), projects=["other"])["findings"] == []
    assert len(scan(desk, sarif(RESULT), projects=["site"])["findings"]) == 1


@pytest.mark.parametrize(
    ("before", "after", "is_silenced"),
    [
        ("x", "x  # NOQA", True),
        ("x  # noqa: E501", "x  # noqa: E501, F401", True),
        ("x  # noqa: E501", "x  # noqa", True),
        ("x  # noqa: E501", "# ruff: noqa: E501\nx", True),
        ("x", "x  // nosemgrep", True),
        ("x", "x # zizmor: ignore[template-injection]", True),
        ("x", "/* eslint-disable-next-line */\nx", True),
        ("x", "# shellcheck disable=SC2086\nx", True),
        ("x", "#[allow(dead_code)]\nx", True),
        ("x", "\n", True),
        ("x  # noqa: E501, F401", "x  # noqa: E501", False),
        ("x  # noqa\ny", "z  # noqa", False),
        ("x", "nosecone = nanosecond", False),
    ],
)
def test_adding_or_widening_a_suppression_is_no_fix(before, after, is_silenced):
    assert bool(describe_silencing("a.py", before, after)) == is_silenced
