"""Giving tasks and proposals from the page."""

import html
import re

import pytest

from gate.model.roles import OWNER
from gate.storage.batch import Gate
from gate.verbs import adding
from nightdesk.server.page.keyboard import straighten

TASK = {"text": "Dark mode\r\nPeople ask.", "project": "site", "task": "yes"}
COMMAND = TASK | {"contract": "command"}


def give(site, fields):
    return site.send(fields, "/proposals", form={"token": site.form("/proposals")["token"]})


def with_check(site, repo):
    site.desk.configure(projects=[{"name": "site", "path": str(repo.path), "check": "make test"}])


def test_a_title_alone_asks_for_a_new_test_and_says_who_takes_it(site, repo):
    page = give(site, TASK)
    assert "site has no check, so nothing would run a new test" in page and "People ask." in page
    with_check(site, repo)
    assert "is in the queue. No worker is configured" in give(site, TASK)
    entry = site.desk.show("t0001")
    assert (entry["title"], entry["facts"], entry["contract"]) == ("Dark mode", "People ask.", "new-test")
    site.desk.configure(workers={"ann": {"command": "true"}})
    assert "was already in the queue. The worker ann takes it" in give(site, TASK)
    site.desk.run("pause", "site")
    assert "It waits while site is paused" in give(site, TASK | {"text": "Another"})


@pytest.mark.parametrize(
    ("fields", "contract", "verify"),
    [
        ({"contract": "command", "verify": " sh dark.sh\r\n"}, "verify", "sh dark.sh"),
        ({"contract": "command", "verify": "pytest", "adds_test": "yes"}, "new-test", "pytest"),
        ({"contract": "new-test"}, "new-test", None),
        ({"contract": "unverified"}, "unverified", None),
    ],
)
def test_a_task_and_a_proposal_take_the_same_contracts(site, repo, fields, contract, verify):
    with_check(site, repo)
    give(site, TASK | fields)
    site.desk.add("--proposal", "--repeat", "5", title="An idea", verify="make flaky")
    site.send(fields | {"priority": "5"}, "/proposals")
    shown = [site.desk.show(id) for id in ("t0001", "t0002")]
    assert [(each["kind"], each["contract"], each["verify"]) for each in shown] == [("task", contract, verify)] * 2


def test_a_proposal_can_keep_its_own_contract(site):
    give(site, {"text": "An idea", "project": "site", "contract": "command", "verify": "sh idea.sh"})
    assert "As proposed" in site.client.get("/proposals").text
    site.send({"contract": "keep", "priority": "1"}, "/proposals")
    entry = site.desk.show("t0001")
    assert (entry["kind"], entry["verify"]) == ("task", "sh idea.sh")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"verify": "   "}, "the command is empty"),
        ({"verify": "\u00a0\u200b"}, "the command is empty"),
        ({}, "the command is empty"),
        ({"verify": "grep -q dark style.css"}, "too weak to prove work"),
        ({"verify": "make", "priority": "9" * 12}, "the priority must be a whole number from"),
        ({"verify": "make", "contract": "unverified"}, "you typed a command and chose another proof"),
        ({"verify": "pytest \u2014lf"}, "long dashes"),
    ],
)
def test_a_refusal_is_plain_and_changes_nothing(site, fields, cause):
    give(site, {"text": "An idea", "project": "site"})
    before = site.written()
    for page in (
        give(site, COMMAND | fields),
        site.send({"contract": "command", "priority": "1"} | fields, "/proposals"),
    ):
        [problem] = re.findall(r"That did not work: (.*)", page)
        assert cause in problem and not re.search(r"--\w|`|\$\.", problem)
    assert site.written() == before


def test_a_keyboards_punctuation_is_replaced_only_once_the_owner_has_seen_it(site):
    typed = COMMAND | {"verify": "pytest\u00a0\u2014lf -k \u201cdark mode\u201d"}
    plain = 'pytest --lf -k "dark mode"'
    assert plain in give(site, typed)
    give(site, typed | {"plain": "another command"})
    assert site.desk.entries() == []
    give(site, typed | {"plain": plain})
    assert site.desk.show("t0001")["verify"] == plain


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("go test ./\u2026", "go test ./..."),
        ("pytest \u2013x \u2013lf", "pytest -x --lf"),
        ("sh -c \u2018make\u200b a\u2019", "sh -c 'make a'"),
        ("pytest -k 'a\u00a0b'", "pytest -k 'a b'"),
        ('./say "it\u2019s \u2014" caf\u00e9\n\tmake', './say "it\u2019s \u2014" caf\u00e9\n\tmake'),
    ],
)
def test_straightening(typed, plain):
    assert straighten(typed) == plain


def test_many_proposals_are_paged_and_searched_and_a_refused_one_stays_in_sight(site):
    drafts = [adding.Draft(project="site", title=f"Idea {number}!", proposal=True) for number in range(45)]
    with Gate(site.home).batch(OWNER) as batch:
        adding.add(batch, drafts, ["site"])

    def titles(query):
        return re.findall(r'dir="auto">Idea (\d+)!', html.unescape(site.client.get(f"/proposals?{query}").text))

    assert [*titles(""), *titles("page=2"), *titles("page=99")] == [str(number) for number in range(45)]
    assert titles("q=IDEA+t0045") == ["44"] and titles("project=other") == []
    page = site.send({"id": "t0045", "priority": "1", "verify": "true"}, "/proposals")
    assert "too weak" in page and "Idea 44!" in page


def test_a_task_that_is_made_under_a_broken_config_is_said_to_be_made(site):
    id = site.desk.add("--proposal")
    version = site.desk.show(id)["version"]
    site.home.config.write_text("projects: [")
    page = give(site, {"id": id, "version": version, "priority": "5", "contract": "unverified"})
    assert "It is now a task" in page and "until the config" in page


def test_a_task_that_asks_nothing_is_dropped_on_its_page_and_comes_back(site, task):
    path = f"/entries/{task}"
    assert f'name="answer:{task}@1" value="drop"' in site.client.get(path).text
    page = site.send({f"answer:{task}": "drop"}, path)
    assert site.desk.show(task)["state"] == "dropped" and "Drop it" not in page
    site.undo(page)
    assert site.states() == [("pending", None)]
