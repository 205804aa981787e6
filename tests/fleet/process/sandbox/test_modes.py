"""`auto`, `required` and `off` where there is no working bubblewrap."""

import pytest

from tests.fleet.process.sandbox.helpers import FIX, put, works


@pytest.fixture
def agent(tmp_path):
    return {"agent": "claude", "command": [str(put(tmp_path / "agent", f"#!/bin/sh\ntouch {tmp_path}/ran\n"))]}


def test_auto_runs_a_command_worker_and_the_report_says_how(bare, task):
    works(bare, "true")
    assert "Sandbox: none (bwrap is not on PATH)." in bare.report()


def test_auto_starts_no_agent_until_the_sandbox_is_off(bare, task, agent, tmp_path):
    bare.add(title="another", verify="false")
    bare.configure(workers={"claude": agent})
    note = bare.night()
    assert " ".join(note.split()).count("an agent needs a sandbox: install bubblewrap, or set `sandbox: off`") == 1
    assert not (tmp_path / "ran").exists()
    assert [entry["state"] for entry in bare.entries()] == ["pending"] * 2

    bare.configure(sandbox="off", night={"max_tries": 1})
    bare.night()
    assert (tmp_path / "ran").exists()


def test_required_runs_nothing(bare, task, repo, tmp_path):
    touch = f"touch {tmp_path}/ran"
    bare.enrol(repo, setup=touch)
    bare.hire(f"{touch}; {FIX}")
    bare.configure(sandbox="required", lenses={"lint": {"command": ["sh", "-c", touch]}})
    assert "nothing is run without the required sandbox" in " ".join(bare.night().split())
    bare.configure(workers={"me": {"mode": "manual"}})
    token = bare.json("claim", task, NIGHTDESK_AS="me")["token"]
    assert "required sandbox" in bare.run("finish", task, "--token", token, status=1, NIGHTDESK_AS="me").stderr
    assert not (tmp_path / "ran").exists()


def test_a_bwrap_that_cannot_work_is_no_sandbox(bare, task, tmp_path):
    put(tmp_path / "few/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    works(bare, "true")
    assert "Sandbox: none (bwrap fails: setting up uid map: Permission denied)." in bare.report()


def test_a_sandbox_that_fails_after_its_probe_is_an_outage(bare, task, tmp_path):
    put(tmp_path / "few/bwrap", '#!/bin/sh\ncase "$*" in *supervisor*) echo "bwrap: no mount" >&2; exit 1; esac\n')
    bare.hire(FIX)
    bare.night()
    assert [event["reason"] for event in bare.events("outage")] == ["the sandbox exited 1: bwrap: no mount"]
