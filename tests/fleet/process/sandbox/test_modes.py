"""Where there is no working bubblewrap, nothing runs until the config says `sandbox: off`."""

import pytest

from fleet.process import sandbox_support
from tests.fleet.process.sandbox.helpers import FIX, put, works

BROKEN = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n"


@pytest.mark.parametrize("mode", ["auto", "required"])
def test_no_child_command_or_command_lens_starts(bare, task, repo, tmp_path, mode):
    touch = f"touch {tmp_path}/ran"
    bare.enrol(repo, setup=touch, check=touch)
    bare.add("--check-only", "--weak-verify", title="a check", verify=touch)
    bare.hire(f"{touch}; {FIX}")
    bare.configure(sandbox=mode, lenses={"lint": {"command": ["sh", "-c", touch]}})
    assert "there is no sandbox (bwrap is not on PATH)" in " ".join(bare.night().split())
    assert bare.show(task)["attempts"] == []
    for command in (["try", task], ["verify", task]):
        assert "`sandbox: off`" in bare.run(*command, status=1).stderr
    bare.run("doctor", status=1)
    bare.configure(workers={"me": {"mode": "manual"}})
    token = bare.json("claim", task, NIGHTDESK_AS="me")["token"]
    assert "no sandbox" in bare.run("finish", task, "--token", token, status=1, NIGHTDESK_AS="me").stderr
    assert not (tmp_path / "ran").exists()


def test_off_runs_a_child_and_the_report_says_how(bare, task):
    bare.configure(sandbox="off")
    works(bare, "true")
    assert "Sandbox: none (the config says" in bare.report()


def test_a_lens_still_repairs_and_nobody_is_nagged(renamed, bare):
    assert "sandbox" not in bare.night()
    assert [entry["state"] for entry in bare.entries()] == ["review"]


def test_a_repair_whose_check_could_not_run_is_flagged_and_can_be_merged(renamed, bare, tmp_path):
    bare.enrol(renamed, check=f"touch {tmp_path}/ran")
    bare.night()
    [entry] = bare.entries()
    assert bare.show(entry["id"])["attempts"][-1]["flags"] == ["check was not run, since there is no sandbox"]
    assert "the project has none" not in bare.report() + bare.show(entry["id"])["result"]
    bare.run("decide", "merge", entry["id"])
    assert (b"manual.md" in renamed.blob("main", "README.md"), (tmp_path / "ran").exists()) == (True, False)


def test_a_bwrap_that_cannot_work_is_no_sandbox(bare, task, tmp_path):
    put(tmp_path / "few/bwrap", BROKEN)
    bare.hire(FIX)
    bare.night()
    assert bare.show(task)["state"] == "pending"
    assert "Sandbox: none (bwrap fails: setting up uid map: Permission denied)." in bare.report()


def test_a_sandbox_that_fails_after_its_probe_is_an_outage(bare, task, tmp_path):
    put(tmp_path / "few/bwrap", '#!/bin/sh\ncase "$*" in *supervisor*) echo "bwrap: no mount" >&2; exit 1; esac\n')
    bare.hire(FIX)
    bare.night()
    assert "the sandbox exited 1: bwrap: no mount" in [event["reason"] for event in bare.events("outage")]


@pytest.mark.parametrize(
    ("file", "value", "cure"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "few/bwrap flags=(unconfined) { userns, }"),
        ("user/max_user_namespaces", "0", "user.max_user_namespaces=15000"),
        ("dockerenv", "", "Start this container with"),
    ],
)
def test_doctor_gives_the_cure_for_this_system(bare, task, tmp_path, monkeypatch, file, value, cure):
    put(tmp_path / "few/bwrap", BROKEN)
    put(tmp_path / "system" / file, f"{value}\n")
    monkeypatch.setattr(sandbox_support, "_KERNEL_SETTINGS", tmp_path / "system")
    monkeypatch.setattr(sandbox_support, "_CONTAINER_SIGNS", [tmp_path / "system/dockerenv"])
    [row] = [row for row in bare.json("doctor") if row["check"] == "sandbox"]
    assert cure in row["mend"]
