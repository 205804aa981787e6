import pytest

from fleet.home import Home
from nightdesk.api.waiting import read_waits
from tests.gate.helpers import claim
from tests.nightdesk.api.helpers import reviews, stuck


@pytest.fixture
def wait(desk, monkeypatch):
    """What an entry waits for, or None."""
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
    return lambda id: read_waits(Home(desk.home), [id]).get(id)


def test_a_wait_for_another_entry_names_it(desk, wait):
    desk.hire("true")
    claim(desk, holder := desk.add("--lock", "src"))
    locked, later = desk.add("--lock", "src/a.py"), desk.add("--after", holder)
    assert [(wait(id).cause, wait(id).entry) for id in (locked, later)] == [("lock", holder), ("entry", holder)]
    assert [wait(id) for id in (holder, desk.add(), stuck(desk), "missing")] == [None] * 4


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        (None, "none is configured"),
        ({"classes": ["docs"]}, "script does not take the class task"),
        ({"mode": "accept"}, "script takes only what is assigned to it"),
        ({"from_night": 2}, "script starts only at an entry's night 2"),
    ],
)
def test_an_entry_that_no_worker_takes_says_why(desk, wait, keys, why):
    if keys:
        desk.hire("true", **keys)
    found = wait(desk.add())
    assert why in found.why and found.needs_owner


def test_an_entry_waits_for_a_folder_a_pause_and_the_config(desk, repo, wait):
    desk.hire("true")
    id = desk.add()
    repo.path.rename(repo.path.with_name("moved"))
    assert wait(id).cause == "folder" and str(repo.path) in wait(id).why
    repo.path.mkdir()
    assert "not a git repository" in wait(id).why
    desk.run("pause", "site")
    assert wait(id).why == "waits while site is paused, until you resume it" and not wait(id).needs_owner
    desk.configure(projects=[])
    assert wait(id).cause == "project"
    (desk.home / "config.yaml").write_text("projects: [")
    assert wait(id).cause == "config"


def test_the_review_limit_holds_back_only_work_that_would_make_a_review(desk, repo, wait):
    reviews(desk, repo, "a.md", "b.md")
    desk.hire("true")
    task, check = desk.add(), desk.add("--check-only")
    desk.configure(night={"max_open_reviews": 2})
    assert wait(task) is None
    desk.configure(night={"max_open_reviews": 1})
    assert (wait(task).cause, wait(check)) == ("reviews", None)
