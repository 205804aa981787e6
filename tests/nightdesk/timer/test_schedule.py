import os
import plistlib
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from fleet.home import Home
from nightdesk.doctor import timer as doctor
from nightdesk.runtime import config
from nightdesk.timer import plan, systemd
from tests.paths import ROOT

EVERYTHING = {"notify_at": "07:30", "page": {"url": "https://desk.example.invalid"}}


def verdicts(desk):
    home = Home(desk.home)
    return [f"{result.status}: {result.message}" for result in doctor.check(home, config.load(home))]


def run_as_cron(line):
    """As crontab(5) has it: a bare % ends the command, and the environment is all but empty."""
    command = re.split(r"(?<!\\)%", line.split(None, 5)[5])[0].replace("\\%", "%")
    env = {"HOME": str(Path.home()), "LOGNAME": "owner", "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
    return subprocess.run(["/bin/sh", "-c", command], env=env, cwd=Path.home(), capture_output=True, text=True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_units_and_reads_an_odd_home_back(odd, tmp_path):
    odd.configure(**EVERYTHING)
    odd.run("schedule", "--systemd", "--output", tmp_path / "units")
    units = sorted((tmp_path / "units").iterdir())
    command = ["systemd-analyze", "verify", "--recursive-errors=no", *units]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (len(units), ran.returncode, ran.stderr) == (6, 0, "")
    dump = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"})
    shown = re.search(r"Command Line: .* --home (.*) night --scheduled", dump.stdout)[1]
    assert subprocess.check_output(["sh", "-c", f"printf %s {shown}"], text=True) == str(odd.home)
    assert "TimeoutStartSec: 5h" in dump.stdout


def test_printing_installs_nothing(desk):
    assert "OnCalendar=*-*-* 04:15:00" in desk.run("schedule").stdout
    assert not (Path.home() / ".config").exists()
    assert verdicts(desk)[0].startswith("warn: No timer")


@pytest.mark.parametrize("kind", ["systemd", "cron", "launchd"])
def test_a_timer_follows_the_config_and_is_removed_without_a_trace(desk, kind):
    (Path.home() / "linger").touch()
    desk.configure(**EVERYTHING)
    desk.run("schedule", f"--{kind}", "--install")
    assert verdicts(desk) == [f"ok: {kind} starts the night at 04:15."]
    assert (desk.home / "secrets.env").stat().st_mode & 0o777 == 0o600
    desk.configure(notify_at=None)
    desk.run("schedule", "--at", "5:05")
    assert "out of date" in verdicts(desk)[0]
    desk.run("schedule", "--install")
    assert verdicts(desk) == [f"ok: {kind} starts the night at 5:05."]
    assert not list(Path.home().rglob("*deliver*"))
    (desk.home / "config.yaml").write_text("broken: [")
    assert "removed" in desk.run("schedule", "--remove").stdout
    assert not [*Path.home().rglob("*nightdesk*"), *(desk.home / "timer").iterdir()]


def test_the_doctor_sees_a_disabled_timer_no_linger_and_an_agent_off_its_path(desk, tmp_path, monkeypatch):
    assert "enable-linger" in desk.run("schedule", "--install").stdout
    (Path.home() / "on").unlink()
    (tmp_path / "my-agent").touch(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}")
    desk.configure(workers={"mine": {"command": ["my-agent"]}})
    disabled, path, linger = verdicts(desk)
    assert re.match("fail: .*enabled", disabled) and path.startswith("fail: my-agent") and "Linger" in linger


def test_another_kind_replaces_the_first(desk):
    desk.run("schedule", "--install", "--systemd")
    desk.run("schedule", "--install", "--cron")
    assert not list(Path.home().rglob("*.timer")) and not (Path.home() / "on").exists()


def test_other_lines_of_the_crontab_stay_byte_for_byte(desk, odd):
    tab, theirs = Path.home() / "tab", b"# caf\xe9\r\n\nMAILTO=me\n0 1 * * * nightdesk board\n"
    tab.write_bytes(theirs)
    odd.run("schedule", "--cron", "--install")
    once = tab.read_bytes()
    odd.run("schedule", "--cron", "--install")
    desk.run("schedule", "--cron", "--install")
    desk.run("schedule", "--remove")
    assert tab.read_bytes() == once != theirs
    odd.run("schedule", "--remove")
    assert tab.read_bytes() == theirs


def test_a_crontab_that_cannot_be_read_is_not_replaced(desk, stand_in):
    stand_in("crontab", 'echo "Permission denied" >&2; exit 1')
    assert "Permission denied" in desk.run("schedule", "--cron", "--install", status=1).stderr
    assert (Path.home() / "calls").read_text() == "crontab -l\n"


def test_the_timer_gets_the_proxy_of_the_shell_and_the_owners_lines_stay(odd, repo, stand_in):
    repo.commit({"README.md": "# Site\n"})
    proxy = "http://me:a#b$c@proxy.invalid:3128"
    stand_in("my-check", f"test \"$HTTPS_PROXY $PIP_CERT\" = '{proxy} /mine.pem'")
    odd.add("--check-only", verify="my-check")
    (odd.home / "secrets.env").write_text(f"NIGHTDESK_OSV={os.environ['NIGHTDESK_OSV']}\nPIP_CERT=/mine.pem")
    said = odd.run("schedule", "--cron", "--install", HTTPS_PROXY=proxy, PIP_CERT="/other.pem").stdout
    assert ("HTTPS_PROXY" in said, "PIP_CERT" in said) == (True, False)
    crontab = (Path.home() / "tab").read_text()
    assert run_as_cron(crontab).returncode == 0
    assert "a#b" not in crontab + (odd.home / "timer/run.sh").read_text()
    (odd.home / "secrets.env").unlink()
    assert [entry["state"] for entry in odd.entries()] == ["done"]


def test_the_cron_line_runs_a_night_with_the_path_and_the_secrets(odd, repo, stand_in):
    repo.commit({"README.md": "# Site\n"})
    stand_in("my-check", 'test "$MY_KEY" = "made up"')
    odd.enrol(repo, env=["MY_KEY"])
    odd.add("--check-only", verify="my-check")
    odd.run("schedule", "--cron", "--install")
    (odd.home / "secrets.env").write_text(f"MY_KEY=made up\nNIGHTDESK_OSV={os.environ['NIGHTDESK_OSV']}\n")
    ran = run_as_cron((Path.home() / "tab").read_text())
    assert (ran.returncode, ran.stdout + ran.stderr) == (0, ""), (odd.home / "logs/timer-night.log").read_text()
    (odd.home / "secrets.env").unlink()
    assert [entry["state"] for entry in odd.entries()] == ["done"]


@pytest.mark.parametrize(("status", "told"), [(0, False), (3, False), (1, True), (137, True)])
def test_a_failed_night_is_followed_by_a_note(odd, failing_python, status, told):
    failing_python(status)
    odd.run("schedule", "--cron", "--install")
    assert run_as_cron((Path.home() / "tab").read_text()).returncode == (status if told else 0)
    assert (f"--home {odd.home} deliver --failed" in (Path.home() / "calls").read_text()) == told


def test_the_launchd_agent_loads_and_starts_the_night(odd, failing_python, tmp_path):
    failing_python(0)
    odd.run("schedule", "--launchd", "--output", tmp_path / "out")
    agent = plistlib.loads(next((tmp_path / "out").glob("*.plist")).read_bytes())
    assert agent["StartCalendarInterval"] == {"Hour": 4, "Minute": 15}
    subprocess.run(agent["ProgramArguments"], env={"HOME": str(Path.home())}, check=True)
    assert f"--home {odd.home} night --scheduled" in (Path.home() / "calls").read_text()


def test_a_time_that_the_clocks_skip_gets_a_warning(desk, monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    assert "skip" not in desk.run("schedule").stderr
    assert "skip 02:30 on 2027-03-28" in desk.run("schedule", "--at", "02:30").stderr


@pytest.mark.parametrize("flags", [["--at", "25:00"], ["--cron", "--launchd"], ["--install", "--remove"]])
def test_wrong_flags_change_nothing(desk, flags):
    before = (desk.home / "config.yaml").read_text()
    desk.run("schedule", *flags, status=2)
    assert (desk.home / "config.yaml").read_text() == before and not (Path.home() / "calls").exists()


def test_the_sample_units_are_what_schedule_writes():
    home, python = Path("/home/you/.local/share/nightdesk"), "/opt/nightdesk/bin/python"
    sample = plan.TimerPlan(
        "nightdesk", home, python, "/usr/local/bin:/usr/bin:/bin", {"night": (4, 15)}, True, 18000, home
    )
    folder = ROOT / "config" / "systemd"
    written = {path.name: text for path, text in systemd.files(sample).items()}
    assert {path.name: path.read_text() for path in folder.iterdir()} == written
