import signal
import socket
import subprocess
import sys
from pathlib import Path

from fleet.config.settings import Project, Settings
from nightdesk.night import machine, network
from tests.desk import is_running, wait_for


def scheduled(desk, hour):
    return desk.run("night", "--scheduled", NIGHTDESK_NOW=f"{desk.date}T{hour}:00")


def test_a_late_run_repairs_but_starts_no_child(desk, repo):
    repo.commit({"README.md": "[guide](docs/guide.md)\n", "docs/guide.md": "# Guide\n", "test.sh": "test -e answer"})
    repo.move("docs/guide.md", "docs/manual.md")
    task = desk.add()
    desk.hire("touch answer")
    scheduled(desk, "11:00")
    assert desk.events("night_opened")[0]["late"] and len(repo.branches()) == 1
    assert [event["limit"] for event in desk.events("limited")] == ["late"]
    desk.run("night", NIGHTDESK_NOW=f"{desk.date}T11:30:00")
    assert desk.show(task)["state"] == "review"


def test_a_late_run_of_a_finished_night_does_nothing(desk, repo):
    repo.commit({"README.md": "# Site\n"})
    scheduled(desk, "05:00")
    before = desk.events()
    assert not desk.events("night_opened")[0].get("late")
    for hour in ("11:00", "20:00"):
        assert "already run" in scheduled(desk, hour).stderr
    assert desk.events() == before


def test_a_night_under_a_wrong_clock_does_not_stand_in_for_tonight(desk, repo):
    repo.commit({"README.md": "# Site\n"})
    desk.run("night", NIGHTDESK_NOW="2028-04-13T04:15:00")
    assert "already run" not in scheduled(desk, "11:00").stderr
    assert len(desk.events("night_closed")) == 2


def test_the_network_is_judged_by_the_hosts_of_the_config(monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT_S", 0.1)
    assert network.wait(Settings(projects=[Project(path="/site"), Project(url="/srv/site.git")]), lambda: None)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        settings = Settings(projects=[Project(url=f"ssh://git@127.0.0.1:{server.getsockname()[1]}/site")])
        assert not network.wait(settings, lambda: None)
        server.listen()
        assert network.wait(settings, lambda: None)


def test_kill_9_leaves_no_inhibitor(desk, repo, stand_in):
    repo.commit({"test.sh": "false"})
    desk.add()
    desk.hire("sleep 30")
    stand_in("caffeinate", 'echo $$ >"$HOME/pid"; shift 2; exec "$@"')
    noted = Path.home() / "pid"
    with desk.start("night") as night:
        pid = int(wait_for(lambda: noted.exists() and noted.read_text()))
        assert is_running(pid)
        night.kill()
    wait_for(lambda: not is_running(pid))


def test_an_inhibitor_that_is_refused_says_nothing(stand_in, monkeypatch, tmp_path, capfd):
    monkeypatch.setattr(machine, "BOOTED_WITH_SYSTEMD", tmp_path)
    for name in ("systemd-inhibit", "caffeinate")[: 1 + (sys.platform == "darwin")]:
        stand_in(name, 'echo "Access denied" >&2; touch "$HOME/refused"; exit 1')
    with machine.awake():
        wait_for((Path.home() / "refused").exists)
    assert capfd.readouterr() == ("", "")


def test_a_hung_run_is_ended():
    program = "import time\nfrom nightdesk.night.machine import killed_after\nwith killed_after(1): time.sleep(30)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGALRM
