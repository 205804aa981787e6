import re
import threading

import pytest

from gate.storage.batch import Gate
from tests.nightdesk.server.page.site import review
from tests.repos import Repo

pytestmark = pytest.mark.slow

WAITING, DROPPED, RETRIED = ("pending", "owner"), ("dropped", None), ("pending", None)
GROUP, NOTE = "answer:task/escalated", "note:task/escalated"


def test_a_sitting_with_entries_split_off_is_one_batch_that_can_be_undone(site):
    first, second, third = site.ask("one", "two", "three")
    page = site.send({GROUP: "retry", NOTE: "naïve\r\n& b", f"answer:{second}": "drop", f"answer:{third}": "later"})
    assert "Settled 2 entries." in page
    assert site.states() == [RETRIED, DROPPED, WAITING]
    assert [(e["note"], e["batch"]) for e in site.desk.events("decided")[:1]] == [
        ("naïve\n& b", site.desk.events("decided")[1]["batch"])
    ]
    assert site.desk.show(first)["notes"] and not site.desk.events("decided")[1].get("note")
    assert "Took back 2 answers." in site.undo(page)
    assert site.states() == [WAITING] * 3
    assert "Took back 2 answers." in site.undo(page)
    assert "taken back already" in site.send({"undo": str(site.desk.events("undone")[0]["batch"])})


def test_what_changed_or_arrived_meanwhile_is_shown_and_not_answered(site):
    _, second = site.ask("one", "two")
    form = site.form()
    site.desk.run("edit", second, "--title", "two, reworded")
    site.ask("three")
    page = site.send({GROUP: "drop", NOTE: "my words"}, form=form)
    assert "Changed since you saw it" in page
    assert "my words" in page and '" checked' not in page
    assert site.states() == [DROPPED, WAITING, WAITING]


def test_a_refusal_is_told_and_keeps_what_was_typed(site):
    site.ask("one")
    page = site.send({GROUP: "retry", NOTE: "n" * 100_001})
    assert "longer than the limit" in page and "n" * 100_001 in page and 'value="retry" checked' in page
    assert "is not an answer" in site.send({GROUP: "explode"})
    assert "No answer was chosen" in site.send({})
    assert site.states() == [WAITING]


def test_offered_rules_are_accepted_or_declined(site):
    for turn in range(3):
        for cls in ("flaky", "lint"):
            site.ask(f"{cls} {turn}", cls=cls)
        page = site.send({"answer:flaky/escalated": "drop", "answer:lint/escalated": "drop"})
    first, second = re.findall(r'name="accept" value="([^"]*)"', page)
    assert "site: flaky 0" in page
    site.send({"accept": first})
    assert 'name="accept"' not in site.send({"decline": second})
    assert [rule["id"] for rule in site.desk.json("rules")["active"]] == [first]


def test_a_proposal_is_jotted_then_ranked_or_dropped(site):
    site.send({"text": "Dark mode\r\nPeople ask.", "project": "site"}, "/proposals")
    assert site.desk.show("t0001")["facts"] == "People ask."
    assert "too weak" in site.send({"priority": "5", "verify": "true"}, "/proposals")
    assert "whole number" in site.send({"priority": "soon"}, "/proposals")
    site.send({"priority": "5", "verify": "sh dark.sh"}, "/proposals")
    entry = site.desk.show("t0001")
    assert (entry["title"], entry["kind"], entry["priority"]) == ("Dark mode", "task", 5)
    assert "Dark mode" in site.client.get("/board").text
    site.send({"text": "Another", "project": "site"}, "/proposals")
    site.send({"drop": "yes"}, "/proposals")
    assert site.states()[1] == DROPPED


def test_a_broken_config_is_told_and_the_sitting_goes_on(site):
    site.ask("one")
    site.home.config.write_text("projcts: []\n")
    assert "Settled 1 entry." in site.send({GROUP: "drop"})
    page = site.send({"text": "my idea", "project": "site"}, "/proposals")
    assert "The config is broken" in page and "projcts" in page and "my idea" in page


def test_a_night_is_read_and_its_review_merged(site, repo):
    id = review(site.desk, repo)
    assert "Morning." in site.client.get("/").text
    assert 'href="/reports/2027-03-01"' in site.client.get("/reports").text
    saved = (site.home.reports / "2027-03-01.html").read_bytes()
    assert site.client.get("/reports/2027-03-01").content.startswith(saved)
    assert '<div class="added">+[guide](docs/guide.md)</div>' in site.client.get(f"/entries/{id}").text
    assert "Settled 1 entry." in site.send({"answer:dead-path/review": "merge"})
    assert (repo.path / "README.md").read_text() == "[guide](docs/guide.md)\n"


def test_an_entry_left_for_later_is_not_merged_with_its_branch(site, repo):
    repo.commit({"USAGE.md": "[guide](guide.md)\n"})
    id = review(site.desk, repo)
    page = site.send({"answer:dead-path/review": "merge", f"answer:{id}": "later"})
    assert "Settled 1 entry." in page and site.desk.show(id)["state"] == "review"
    assert sorted(site.states()) == [("done", None), ("review", None)]


def test_the_server_answers_while_a_request_waits_for_the_gate(site, monkeypatch):
    waiting, batch = threading.Event(), Gate.batch
    reader = threading.Thread(target=site.client.get, args=("/board",))
    with Gate(site.home).batch():
        monkeypatch.setattr(Gate, "batch", lambda *args: waiting.set() or batch(*args))
        reader.start()
        assert waiting.wait(5)
        assert site.client.get("/reports").status_code == 200
    reader.join()


def test_a_change_to_ci_is_shown_and_pushed_only_once_approved(site, desk, repo, tmp_path):
    repo.commit({"answer": "41\n"})
    repo.git("clone", "--bare", ".", str(tmp_path / "origin" / ".git"))
    repo.git("remote", "add", "origin", "../origin/.git")
    origin = Repo(tmp_path / "origin")
    desk.configure(push=True)
    id = desk.add("--weak-verify", verify="grep 42 answer")
    desk.hire("echo 42 > answer; echo 'language: c' > .travis.yml")
    desk.night()
    page = site.client.get("/").text
    assert "may it be pushed?" in page and "+language: c" in page
    assert "is not pushed until you approve it" in site.client.get(f"/entries/{id}").text
    assert origin.branches() == []
    site.send({"answer:task/review/flagged/push": "approve"})
    assert origin.branches() == [desk.show(id)["branch"]]


def test_a_row_says_in_plain_sight_why_its_pushed_branch_cannot_merge(site, repo, tmp_path):
    repo.commit({"README.md": "[guide](guide.md)\n", "USAGE.md": "[guide](guide.md)\n", "guide.md": "# Guide\n"})
    repo.move("guide.md", "docs/guide.md")
    repo.git("clone", "--bare", ".", str(tmp_path / "origin.git"))
    repo.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    site.desk.configure(push=True)
    site.desk.night()
    id = site.desk.entries()[0]["id"]
    site.desk.run("decide", "snooze", id)
    page = site.client.get("/").text
    unfolded = page.partition('<details class="apart"')[0]
    assert f"its branch also holds {id}, which is snoozed" in unfolded and 'value="merge"' not in page
