"""Chores, tries and findings that the page starts in the background."""

import html
import os
import signal
import time

import pytest

from gate.model.roles import OWNER
from nightdesk.api import background
from nightdesk.runtime.lock import run_lock

RUN = {"project": "site", "name": "files"}


@pytest.fixture(autouse=True)
def _first_commit(repo):
    repo.commit({"a.py": ""})


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def ended(site, path):
    """Return the page once nothing on it is running."""
    wait_until(lambda: "Running now" not in site.client.get(path).text)
    return html.unescape(site.client.get(path).text)


@pytest.fixture
def held_chore(site, tmp_path):
    """A chore that counts its starts, and ends once the file `go` exists."""
    run = f"echo >> {tmp_path}/starts; until [ -e {tmp_path}/go ]; do sleep 0.1; done; git ls-files > FILES"
    site.desk.configure(sandbox="off", chores={"files": {"run": run}})
    yield
    (tmp_path / "go").touch()


def test_a_chore_runs_once_beside_a_night_and_despite_a_pause(site, held_chore, tmp_path):
    site.desk.run("pause", "site")
    with run_lock(site.home):
        page = site.client.get("/chores").text
        assert "Never run" in page and "site is paused" in page and "A night is running" in page
        other_tab = site.form("/chores")
        assert "Started the chore files in site" in site.send(RUN, "/chores")
        assert "runs only once" in site.send(RUN, "/chores", other_tab)
        site.publish(site.address)  # a new server
        assert "Running now" in site.client.get("/chores").text
        (tmp_path / "go").touch()
        page = ended(site, "/chores")
    assert "It made a review" in page and "/entries/t0001" in page
    assert (tmp_path / "starts").read_text() == "\n"
    assert site.desk.show("t0001")["state"] == "review"


@pytest.mark.slow
@pytest.mark.parametrize(("number", "said"), [(signal.SIGTERM, "stopped by SIGTERM"), (signal.SIGKILL, "was cut off")])
def test_a_chore_that_is_stopped_says_so_and_can_run_again(site, held_chore, tmp_path, number, said):
    site.send(RUN, "/chores")
    wait_until((tmp_path / "starts").exists)
    [pid] = {int(path.name.partition("-")[0]) for path in (site.home.work / "alive").iterdir()}
    os.kill(pid, number)
    page = ended(site, "/chores")
    assert said in page and "Run now" in page and site.desk.entries() == []


def test_a_failure_is_shown_with_its_output_until_a_later_run(site):
    site.desk.configure(chores={"files": {"run": "echo no such tool; exit 7"}})
    site.send(RUN, "/chores")
    page = ended(site, "/chores")
    assert "It failed" in page and "exited 7" in page and "no such tool" in page
    site.desk.configure(chores={"files": {"run": "true"}})
    time.sleep(1)  # The trace counts in seconds.
    site.desk.run("chores", "run", "files")
    page = site.client.get("/chores").text
    assert "it changed nothing" in page and "It failed" not in page


def test_a_task_is_tried_now(site):
    id = site.desk.add("--weak-verify", verify="grep 42 answer")
    site.desk.hire("echo 42 > answer")
    assert "Try it now" in site.client.get(f"/entries/{id}").text
    site.send({"name": id}, "/tries", form=site.form("/proposals"))
    assert "The try succeeded" in ended(site, "/tries")
    assert "Try it now" not in site.client.get(f"/entries/{id}").text


def test_a_reported_finding_becomes_a_task(site):
    site.desk.night()
    page = site.client.get("/findings").text
    assert "no AGENTS.md or the like" in page and "local gate" not in page
    site.send({"project": "site", "name": "missing-contract:AGENTS.md"}, "/findings")
    page = ended(site, "/findings")
    assert "It is now a task. No worker is configured" in page and "/entries/t0001" in page


def test_only_the_latest_runs_are_kept(site, monkeypatch):
    monkeypatch.setattr(background, "MOST_KEPT", 2)
    monkeypatch.setattr(background, "_spawn", lambda *_: None)
    for name in "abcd":
        background.start(site.home, OWNER, background.Order("try", "site", name))
    assert len(background.read_runs(site.home, "try")) == len(list(site.home.work.glob("background/?*.lock"))) == 2
