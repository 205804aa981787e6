"""The front page's heading and notices, and the page of nights."""

import html
import re
from contextlib import contextmanager
from datetime import timedelta

import pytest

from gate.model.events import NightOpened
from gate.storage.batch import Gate
from nightdesk.runtime.lock import run_lock
from nightdesk.server.page import nights
from tests.desk import wait_for


@pytest.fixture
def later(site, monkeypatch):
    """Move the clock on by some days, to the time of the night or to another hour."""

    def move(days, hour="04:15"):
        site.desk.date += timedelta(days=days)
        monkeypatch.setenv("NIGHTDESK_NOW", f"{site.desk.date}T{hour}")
        site.client.get(site.link())

    return move


@pytest.fixture(autouse=True)
def _a_commit(repo):
    repo.commit({"README.md": "# Site\n", "test.sh": "false\n"})


@contextmanager
def running(site):
    """A night that has begun. It is killed when the block ends."""
    with run_lock(site.home):
        Gate(site.home).record_events(NightOpened(night=str(site.desk.date)))
        yield


def read(site, path="/"):
    """A page's text. All its links must work."""
    text = site.client.get(path).text
    for link in set(re.findall(r'href="(/(?:reports|entries)/[^"]*)"', text)):
        assert site.client.get(link).status_code == 200, link
    return html.unescape(text)


def heading(site):
    """The front page's heading, with which `decide` must begin."""
    found = re.search(r"<h1>(.*)</h1>", site.client.get("/").text)[1]
    assert site.desk.run("decide").stderr.startswith(found)
    return found


def test_a_running_night_is_cut_short_only_once_its_process_is_gone(site, later):
    desk = site.desk
    with running(site):
        assert "still running" in read(site) and "still running" in desk.run("brief", status=1).stderr
    first_note = desk.night()
    later(1)
    with running(site):
        for text in (read(site, "/reports").lower(), desk.run("brief").stdout):
            assert "still running" in text and "night was cut short, then finished" in text
        assert desk.json("brief")["night"] == "2027-03-01" and desk.json("brief")["running"] == "2027-03-02"
        assert first_note.splitlines()[0] in read(site) and "The note of 2027-03-01" in read(site)
    assert "still running" not in read(site) and "The note of 2027-03-02" in read(site)
    assert "cut short" in site.client.get("/reports/2027-03-02").text and heading(site) == "Something needs you"


@pytest.mark.slow
def test_a_real_night_is_still_running_while_its_child_works(site, later, tmp_path):
    desk = site.desk
    desk.night()
    later(1)
    desk.hire(f"touch {tmp_path}/started; until [ -e {tmp_path}/go ]; do sleep 0.1; done")
    desk.add()
    with desk.start("night") as night:
        try:
            wait_for((tmp_path / "started").exists)
            texts = [read(site), read(site, "/reports"), desk.run("brief").stdout, desk.run("decide").stderr]
        finally:
            (tmp_path / "go").touch()
            night.communicate()
    for text in texts:
        assert "still running" in text.lower() and "cut short" not in text.lower()
    assert "still running" not in read(site)


def test_a_missing_folder_needs_you_until_it_is_back(site, repo):
    moved = repo.path.rename(repo.path.with_name("moved"))
    assert "Needs you" in site.desk.night()
    assert heading(site) == "Something needs you" and "The folder of site is missing" in read(site)
    moved.rename(repo.path)
    assert heading(site) == "Nothing waits for you" and "No longer missing" in read(site)


def test_the_notes_lines_lead_to_their_entries_and_show_what_is_settled(site):
    desk = site.desk
    id = desk.add(title="for nobody")
    assert heading(site) == "Something needs you" and "has no worker to take it: none is configured" in read(site)
    [asked] = site.ask("a question")
    desk.night()
    assert f'class="link" href="/entries/{asked}"' in read(site, "/reports") and "Now " not in read(site, "/reports")
    desk.run("decide", "drop", asked)
    desk.hire("true")
    for path in ("/", "/reports"):
        marks = re.findall(r'href="/entries/(\w+)">.*Now ([\w ]+)<', read(site, path))
        assert dict(marks) == {asked: "dropped", id: "able to start"}
    assert heading(site) == "Nothing waits for you"


def test_missed_nights_are_marked_and_warned_of_and_paused_ones_are_not(site, later, monkeypatch):
    monkeypatch.setattr(nights, "PAGE_SIZE", 4)
    site.desk.night()
    later(1)
    assert heading(site) == "Nothing waits for you"
    later(2, "09:00")
    assert heading(site) == "Something needs you" and "The nights have stopped: 3 were missed" in read(site)
    later(1, "03:00")
    site.desk.run("pause", NIGHTDESK_NOW=f"{site.desk.date}T03:00")
    later(1, "09:00")
    assert heading(site) == "Nothing waits for you" and "The desk is paused until you resume it." in read(site)
    text = read(site, "/reports") + read(site, "/reports?page=2")
    states = re.findall(r'class="title">\w+ 2027-(\S+?)(?: <b[^>]*>([\w ]+)</b>)?</span>', text)
    paused, missed = [("03-06", "Paused"), ("03-05", "Paused")], [(f"03-0{day}", "Missed") for day in (4, 3, 2)]
    assert states == [*paused, *missed, ("03-01", "")]
    assert 'href="/reports"' in site.client.get("/reports/2027-03-01").text
