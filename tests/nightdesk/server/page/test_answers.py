"""Answers on the page: where notes go, what Undo takes back, and what a merge says."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from nightdesk.server.page import sitting
from tests.nightdesk.api.helpers import asked, reviews

WAITING, DROPPED, DONE = ("pending", "owner"), ("dropped", None), ("done", None)
GROUP, NOTE = "answer:task/escalated", "note:task/escalated"
REPAIRS = "answer:dead-path/review"


def notes(site, id):
    return [note["text"] for note in site.desk.show(id)["notes"]]


def notice(page, role):
    """The words of the page's first message of this role."""
    found = re.search(rf'<(form|div) [^>]*role="{role}"[^>]*>(.*?)</\1>', page, re.DOTALL)[2]
    return " ".join(re.sub("<[^>]*>", "", found).split())


def test_undo_takes_back_its_own_batch_and_the_terminals_stays_undoable(site):
    ours, theirs = site.ask("ours"), site.ask("theirs", cls="docs")
    assert "Changed your mind" not in site.client.get("/").text
    form = site.form()
    page = site.send({GROUP: "drop"}, form=form)
    assert f"Dropped: site: ours {ours[0]}" in notice(page, "status")
    site.desk.run("decide", "done", *theirs)
    assert "theirs" in site.client.get("/").text.partition("Changed your mind")[2]
    site.undo(page)
    assert site.states() == [WAITING, DONE]
    assert "since taken these answers back" in site.send({GROUP: "drop"}, form=form)
    site.desk.run("decide", "undo")
    assert site.states() == [WAITING, WAITING]
    assert "Changed your mind" not in site.client.get("/").text


def test_undo_names_the_entry_that_stands_in_its_way(site):
    _, second = site.ask("one", "two")
    page = site.send({GROUP: "drop"})
    site.desk.run("note", second, "later")
    assert f"nothing was taken back site: two {second}" in notice(site.undo(page), "alert")
    assert site.states() == [DROPPED, DROPPED]


@pytest.mark.parametrize("answers", [{}, {GROUP: "later"}, {"answer:t0001": "snooze", "answer:t0002": "mine"}])
def test_a_groups_note_is_saved_whatever_is_answered(site, answers):
    first, second = site.ask("one", "two")
    site.send(answers | {NOTE: "for both", f"note:{second}": "for two"})
    assert (notes(site, first), notes(site, second)) == (["for both"], ["for both\n\nfor two"])


def test_a_note_whose_entry_has_gone_is_shown(site):
    [id] = site.ask("one")
    form = site.form()
    site.desk.run("decide", "done", id)
    page = site.send({GROUP: "retry", NOTE: "my words"}, form=form)
    assert "Already done, so your answer was not used" in page
    assert "my words" in page.partition("This note was not saved")[2]


def test_the_rest_of_a_long_group_has_its_own_page(site, monkeypatch):
    monkeypatch.setattr(sitting, "MAX_SHOWN", 2)
    site.ask("one", "two", "three")
    rest = html.unescape(re.search(r'href="(/groups/[^"]*)"', site.client.get("/").text)[1])
    site.send({f"{GROUP}/2": "drop"}, rest)
    assert site.states() == [WAITING, WAITING, DROPPED]


def test_a_retry_that_nobody_can_work_is_warned_of(site):
    site.ask("one")
    assert "has no worker to take it" in notice(site.send({GROUP: "retry"}), "alert")


@pytest.mark.slow
def test_two_forms_that_merge_at_once_both_tell_the_truth_and_the_note_is_saved(site, desk, repo):
    ids = reviews(desk, repo, "a.md", "b.md")
    fields = {REPAIRS: "merge", "note:dead-path/review": "good"}
    with ThreadPoolExecutor() as pool:
        pages = list(pool.map(lambda form: site.send(fields, form=form), [site.form(), site.form()]))
    told = sorted(notice(page, "status") for page in pages)
    assert told[0].startswith("Already merged") and "Merged, with your note" in told[1]
    assert [notes(site, id) for id in ids] == [["good"], ["good"]]


@pytest.mark.slow
def test_a_review_that_conflicts_is_asked_about_as_such_and_repaired_again(site, desk, repo):
    [id] = reviews(desk, repo, "a.md")
    repo.commit({"a.md": "See [a](docs/guide.md)\n"})
    page = site.send({REPAIRS: "merge", "note:dead-path/review": "my words"})
    assert "no longer merges into main" in notice(page, "alert") and "my words" in page
    assert "has verified this work" not in page and asked(desk) == {"unmergeable": [id]}
    site.send({"answer:dead-path/unmergeable": "retry"})
    desk.next_night()
    desk.run("decide", "merge", id, "--note", "at last")
    assert ((repo.path / "a.md").read_text(), notes(site, id)) == ("See [a](docs/manual.md)\n", ["at last"])


@pytest.mark.slow
def test_a_repair_is_retried_by_itself_where_there_is_no_worker(site, desk, repo):
    [id] = reviews(desk, repo, "a.md")
    assert "by the desk's own repair" in site.send({REPAIRS: "retry"})
    desk.next_night()
    assert asked(desk) == {"review": [id]}


@pytest.mark.slow
def test_a_revision_needs_a_note_and_its_refusal_keeps_the_other_answers(site, desk, repo):
    [id] = reviews(desk, repo, "a.md")
    desk.hire("true")
    site.ask("one")
    page = site.send({REPAIRS: "revise", GROUP: "drop"})
    assert "needs a note" in notice(page, "alert") and 'value="drop" checked' in page
    site.send({REPAIRS: "revise", "note:dead-path/review": "Link to the index."})
    assert (desk.show(id)["state"], notes(site, id)) == ("pending", ["Link to the index."])


@pytest.mark.slow
def test_only_what_was_chosen_merges_and_an_entrys_page_can_choose_the_whole_branch(site, desk, repo):
    first, second, third, fourth = reviews(desk, repo, "a.md", "b.md", "c.md", "d.md")
    assert "Only the chosen ones are merged" in site.client.get("/").text
    site.send({f"answer:{second}": "merge", f"answer:{first}": "snooze"})
    page = site.client.get(f"/entries/{third}").text
    assert f"along:{fourth}" in page and "d.md" in page and "a.md" not in page and "b.md" not in page
    assert "Settled 2 entries." in site.send({f"answer:{third}": "merge"}, f"/entries/{third}")
    assert site.states() == [("review", None), DONE, DONE, DONE]
    assert "guide.md" in (repo.path / "a.md").read_text()


@pytest.mark.slow
def test_a_change_to_tests_is_approved_and_then_merged_from_its_entrys_page(site, desk, repo):
    repo.commit({"answer": "41\n", "test.sh": "grep 42 answer\n"})
    id = desk.add(verify="sh test.sh")
    desk.hire("echo 'grep 41 answer' > test.sh")
    desk.night()
    desk.run("escalate", id, "Is the test wrong?")
    path = f"/entries/{id}"
    assert "with any change to tests" in site.client.get(path).text
    assert "now a review that waits for your merge" in site.send({f"answer:{id}": "approve"}, path)
    site.send({f"answer:{id}": "merge"}, path)
    assert (repo.path / "test.sh").read_text() == "grep 41 answer\n"
