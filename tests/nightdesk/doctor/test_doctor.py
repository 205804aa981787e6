import tempfile
from pathlib import Path

import pytest

from tests.faults.small import on_small_disk


def faults(desk, check, *flags, status=1, **env):
    rows = [row for row in desk.json("doctor", *flags, status=status, **env) if row["check"] == check]
    assert all(row["mend"] for row in rows if row["status"] != "ok")
    return [row["message"] for row in rows if row["status"] == "fail"]


@pytest.fixture(autouse=True)
def _committed(repo):
    repo.commit({"a": "1"})


@pytest.mark.parametrize("key", ["setup", "check"])
def test_setup_and_check_are_really_run(desk, repo, key):
    desk.enrol(repo, **{key: "test -f a"})
    assert faults(desk, "commands", status=0) == []
    desk.enrol(repo, **{key: "echo no compiler; exit 4"})
    verdict = "red on main:" if key == "check" else "missing a `setup` that works: on main,"
    assert faults(desk, "commands") == [f"site: {verdict} {key} exited 4: no compiler."]
    assert faults(desk, "commands", "--quick", status=0) == []


def test_a_worker_needs_its_program_and_its_key_or_login(desk, tmp_path):
    agent = {"agent": "claude", "command": ["/bin/sh"]}
    workers = {"a": {"command": ["/no/such"]}, "b": agent, "c": {**agent, "env": ["ANTHROPIC_API_KEY"]}}
    desk.configure(workers=workers)
    program, login, key = faults(desk, "workers", ANTHROPIC_API_KEY="")
    assert ("/no/such" in program, "no login" in login, "ANTHROPIC_API_KEY is not set" in key) == (True,) * 3
    assert len(faults(desk, "workers", ANTHROPIC_API_KEY="made-up")) == 2


def test_pushing_is_tried_without_pushing(desk, repo, tmp_path):
    repo.git("clone", "--bare", ".", str(tmp_path / "far"))
    repo.git("remote", "add", "origin", str(tmp_path / "far"))
    desk.configure(push=True)
    assert faults(desk, "forge", status=0) == []
    assert "nightdesk" not in repo.git("ls-remote", "origin")
    repo.git("remote", "set-url", "--push", "origin", str(tmp_path / "nowhere"))
    assert "nowhere" in faults(desk, "forge")[0]


@pytest.mark.parametrize(
    ("place", "push", "branch"), [("path", False, "main"), ("path", True, "dev"), ("url", False, "dev")]
)
def test_the_base_that_is_named_is_the_one_that_work_starts_from(desk, repo, tmp_path, place, push, branch):
    far = str(tmp_path / "far")
    repo.git("clone", "--bare", ".", far)
    repo.git("remote", "add", "origin", far)
    repo.git("-C", far, "branch", "dev")
    repo.git("-C", far, "symbolic-ref", "HEAD", "refs/heads/dev")
    project = {"name": "site", place: far if place == "url" else str(repo.path), "check": "true"}
    desk.configure(projects=[project], push=push)
    said = {row["check"]: row["message"] for row in desk.json("doctor")}
    assert said["repository"] == f"site: work starts from {branch}."
    assert said["commands"] == f"site: green on {branch}, by its exit status alone."


def test_a_base_that_only_the_clone_has_fails_a_project_that_pushes(desk, repo, tmp_path):
    repo.git("clone", "--bare", ".", str(tmp_path / "far"))
    repo.git("remote", "add", "origin", str(tmp_path / "far"))
    repo.git("branch", "local")
    desk.enrol(repo, base="local", push=True)
    assert faults(desk, "repository") == ["site: the remote has no branch 'local'."]


def test_a_hand_edit_is_no_disagreement(desk):
    path = desk.home / f"queue/{desk.add()}.md"
    path.write_text(path.read_text() + "More.\n")
    assert faults(desk, "queue", status=0) == []


def test_a_lost_file_and_a_damaged_trace_are_named(desk):
    (desk.home / f"queue/{desk.add()}.md").unlink()
    [trace] = desk.home.glob("traces/*")
    trace.write_text(trace.read_text() * 2 + "rubbish\n")
    assert faults(desk, "queue") == [
        "traces/2027-03-01.jsonl: 1 of its lines cannot be read.",
        "traces/2027-03-01.jsonl: its events are out of order, or written twice.",
        "t0001 is open in the trace, and its file is gone.",
    ]


@pytest.mark.parametrize("lack", ["blocks", "inodes"])
def test_a_full_disk_is_named(desk, lack):
    def test(disk):
        assert faults(desk, "disk", status=0) == []
        disk.fill()
        assert faults(desk, "disk") == [f"The disk that holds {desk.home} is full."]

    on_small_disk(desk, lack, test)


def test_secrets_are_called_exposed_only_outside_the_private_home(desk):
    secrets = desk.home / "secrets.env"
    secrets.touch()
    secrets.chmod(0o644)
    desk.home.chmod(0o755)
    assert "Others may read" not in desk.run("doctor", "--quick").stdout
    with tempfile.NamedTemporaryFile(dir="/tmp") as outside:
        Path(outside.name).chmod(0o644)
        secrets.unlink()
        secrets.symlink_to(outside.name)
        assert "Others may read" in desk.run("doctor", "--quick").stdout
