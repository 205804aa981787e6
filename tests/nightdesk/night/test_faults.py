import os
import signal
import socket

import psutil
import pytest

from tests.desk import is_running, wait_for
from tests.repos import Repo

pytestmark = pytest.mark.slow


@pytest.fixture
def hanging(desk, task, tmp_path):
    """A night in a process of its own, which has finished one task and whose child hangs in a second."""
    desk.add("--id", "u-second")
    pids = tmp_path / "pids"
    desk.hire(
        f"echo $NIGHTDESK_ENTRY >> {tmp_path}/runs; echo 42 > answer; "
        f"if [ $NIGHTDESK_ENTRY = u-second ] && [ ! -e {pids} ]; then "
        f"setsid sleep 300 & echo $$ $! > {pids}.new; mv {pids}.new {pids}; sleep 300; fi"
    )
    with desk.start("night") as night:
        wait_for(pids.exists)
        yield night, [int(pid) for pid in pids.read_text().split()]
        night.kill()


@pytest.mark.parametrize("keeper_too", [False, True])
def test_after_kill_9_the_next_run_reaps_and_redoes_nothing(desk, repo, task, hanging, tmp_path, keeper_too):
    night, pids = hanging
    if keeper_too:
        night.send_signal(signal.SIGSTOP)
        [keeper] = [own for own in psutil.Process(night.pid).children() if own == psutil.Process(pids[0]).parent()]
        keeper.kill()
    night.kill()
    night.wait()
    assert desk.show("u-second")["state"] == "in_progress"
    if keeper_too:
        assert all(map(is_running, pids))

    note = desk.night()

    assert not any(map(is_running, pids))
    assert (tmp_path / "runs").read_text().split() == [task, "u-second", "u-second"]
    assert [attempt["outcome"] for attempt in desk.show("u-second")["attempts"]] == ["interrupted", "verified"]
    assert len(repo.branches()) == 2
    assert "cut short" in note
    assert list(desk.home.glob("work/tries/*")) == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_child_and_the_note_is_still_written(desk, hanging, number):
    night, pids = hanging
    night.send_signal(number)
    note, _ = night.communicate(timeout=60)
    assert "cut short" in note and number.name in note
    assert not any(map(is_running, pids))
    entry = desk.show("u-second")
    assert (entry["state"], entry["attempts"][0]["outcome"], entry["fruitless"]) == ("pending", "interrupted", 0)


def test_a_second_night_at_the_same_time_exits_3(desk, hanging):
    assert "already running" in desk.run("night", status=3).stderr


def test_an_entry_that_the_owner_drops_during_its_try_stays_dropped(desk, hanging):
    night, pids = hanging
    desk.run("decide", "drop", "u-second")
    os.kill(pids[0], signal.SIGTERM)
    night.communicate(timeout=60)
    assert (night.returncode, desk.show("u-second")["state"]) == (0, "dropped")


def test_faults_are_named_and_the_other_projects_are_still_worked(desk, renamed, tmp_path):
    (tmp_path / "plain").mkdir()
    others = [tmp_path / "missing", Repo(tmp_path / "empty").path, tmp_path / "plain"]
    desk.configure(projects=[{"path": str(path)} for path in (*others, renamed.path)])
    waiting = desk.add(project="missing")
    broken = desk.home / "queue/broken.md"
    broken.write_text("---\ntitle: [oops\n---\n")

    note = desk.night()

    assert len(renamed.branches()) == 1
    assert (desk.show(waiting)["state"], broken.read_text()) == ("pending", "---\ntitle: [oops\n---\n")
    for cause in ("does not exist", "no commits", "not a git repository", "broken.md"):
        assert cause in desk.report()
    assert all(name in note for name in ("missing", "empty", "plain", "broken.md"))


def test_a_broken_config_gives_a_note_that_names_the_cause(desk, task):
    with (desk.home / "config.yaml").open("a") as config:
        config.write("wrokers: {}\n")
    last_line = len((desk.home / "config.yaml").read_text().splitlines())
    result = desk.run("night", status=2)
    assert f"config.yaml:{last_line}" in result.stderr and "did you mean 'workers'" in result.stderr
    assert "wrokers" in result.stdout
    assert desk.show(task)["state"] == "pending"


def test_an_unreachable_remote_is_an_outage(desk, tmp_path):
    desk.configure(projects=[{"url": f"file://{tmp_path}/nowhere.git"}])
    assert "nowhere" in desk.night()


def test_a_project_inside_another_repository_is_not_taken_for_it(desk, renamed):
    desk.configure(projects=[{"path": str(renamed.path / "docs")}])
    assert "not a git repository" in desk.night()
    assert renamed.branches() == []


def test_a_desk_with_no_project_says_so(desk):
    desk.configure(projects=[])
    assert "no project is enrolled" in desk.night()


def test_a_quiet_night_is_one_sentence(desk, repo):
    repo.commit({"README.md": "Fine.\n"})
    desk.night()
    assert desk.next_night().count("\n") == 1


def test_an_entry_of_an_unknown_project_is_named(desk, task):
    (desk.home / "queue/mine.md").write_text("---\nproject: sight\ntitle: Mine\nverify: sh test.sh\n---\n")
    assert "queue/mine.md: no project is called 'sight'" in desk.night()


def test_a_signal_also_ends_a_lens_that_hangs(desk, renamed, tmp_path):
    desk.configure(lenses={"slow": {"command": ["sh", "-c", f"touch {tmp_path}/began; sleep 300"]}})
    with desk.start("night") as night:
        wait_for((tmp_path / "began").exists)
        night.terminate()
        assert "cut short" in night.communicate(timeout=60)[0]


def test_a_signal_also_ends_the_wait_for_a_silent_remote(desk):
    with socket.create_server(("127.0.0.1", 0)) as server:
        desk.configure(projects=[{"url": f"git://127.0.0.1:{server.getsockname()[1]}/site.git"}])
        server.settimeout(60)
        with desk.start("night") as night, server.accept()[0]:
            night.terminate()
            assert "cut short" in night.communicate(timeout=60)[0]


def test_a_remote_that_does_not_answer_is_not_called_a_faulty_repository(desk, tmp_path):
    desk.configure(projects=[{"url": f"file://{tmp_path}/gone.git"}])
    assert "Check that its remote is up" in desk.night()
