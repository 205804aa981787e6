"""An entry's page has what it takes to decide, and the terminal has the same facts."""

import html
import re
import shlex
import shutil
import sys

import pytest

from nightdesk.api.evidence import rows
from tests.desk import wait_for
from tests.drain.watch.project import FLAKY, Project
from tests.fleet.forges.conftest import gitea  # noqa: F401
from tests.nightdesk.server.page.site import review
from tests.repos import Repo

VERIFY = f"{shlex.quote(sys.executable)} -m unittest"
PRICE = {
    "price.py": "def total(net):\n    return net * 1.1\n",
    "test_price.py": "import unittest, price\nclass Price(unittest.TestCase):\n"
    "    def test_total(self):\n        self.assertEqual(price.total(100), 120)\n",
}
RIGHT = "def total(net):\n    return net * 120 // 100\n"


def page_of(site, id):
    response = site.client.get(f"/entries/{id}")
    assert response.status_code == 200, response.text.partition("<main")[2]
    return html.unescape(response.text.partition("<main")[2])


def assert_both_say(site, id, *facts, never=()):
    for shown in (page_of(site, id), site.desk.run("show", id, "--full").stdout):
        assert [fact for fact in facts if fact not in shown] == [], shown
        assert [fact for fact in never if fact in shown] == [], shown


def files_of(desk, id):
    return sorted(file["path"] for file in desk.json("diff", id)["files"])


def ids_by_class(desk):
    return {entry["class"]: entry["id"] for entry in desk.entries()}


def commit_on(repo, branch, files, message="My own fix"):
    repo.git("switch", "-q", branch)
    repo.commit(files, message)
    repo.git("switch", "-q", "main")


def test_a_review_shows_what_would_merge_now_and_says_how_it_ended(site, repo, monkeypatch):
    desk = site.desk
    repo.commit({"OTHER.md": "[other](guide.md)\n"})
    review(desk, repo)
    other, id = (entry["id"] for entry in sorted(desk.entries(), key=lambda entry: entry["title"]))
    branch = desk.show(id)["branch"]
    assert_both_say(site, id, "What would merge", "+[other](docs/guide.md)", "no longer finds: guide.md", other)

    desk.run("decide", "drop", other)
    assert_both_say(site, id, "+[guide](docs/guide.md)", "no longer wanted", never=["+[other]"])
    assert_both_say(site, other, "Dropped on 2027-03-01 by the owner", "+[other]", never=["would merge", "+[guide]"])

    verified = repo.git("rev-parse", branch)
    commit_on(repo, branch, {"mine.txt": "mine\n"})
    repo.commit({"base.txt": "base\n"})
    assert_both_say(site, id, "has moved since it was verified", "“My own fix” by Owner", "+mine", never=["base.txt"])
    assert "has moved since it was verified" in desk.run("diff", id).stderr
    [item] = desk.json("decide")["groups"][0]["entries"]
    assert "has moved" in item["evidence"][0] and "mine.txt +1 -0 (new file)" in item["evidence"]
    monkeypatch.setattr(rows, "MAX_COMPARED", 0)
    assert "Open it for its files" in site.client.get("/").text

    repo.git("branch", "-f", branch, verified)
    repo.commit({"README.md": "Rewritten.\n"})
    assert_both_say(site, id, "conflicts with main", "+[guide](docs/guide.md)")
    repo.git("reset", "-q", "--hard", "HEAD^")

    shutil.move(repo.path, repo.path.with_name("away"))
    assert_both_say(site, id, f"folder is missing: {repo.path}", "is not known")
    shutil.move(repo.path.with_name("away"), repo.path)

    assert files_of(desk, id) == ["README.md"]
    desk.run("decide", "merge", id)
    assert repo.git("diff", "--name-only", "HEAD^", "HEAD") == "README.md"
    assert_both_say(site, id, "Merged on 2027-03-01", "as it was judged", never=["would merge"])
    assert desk.json("show", id, "--full")["evidence"]["work"]["kind"] == "ended"


def test_a_stuck_task_shows_each_try(site, repo):
    desk = site.desk
    repo.commit(PRICE)
    id = desk.add("--no-retry", verify=VERIFY)
    for rate in ("1.5", "1.19"):
        desk.hire(f"sed -i 's/1.1$/{rate}/' price.py\n# it's not said\nprintf 'I tried %s.' {rate}")
        desk.run("try", id, status=1)
    facts = ["119.0 != 120", "150.0 != 120", "+    return net * 1.5", "+    return net * 1.19", "I tried 1.5."]
    assert_both_say(site, id, *facts, "test_price.Price.test_total", "What approve would let through", "FAILED")
    assert "110.0" not in page_of(site, id), "the base's failure is no try's"
    assert [each["said"] for each in desk.json("show", id, "--full")["evidence"]["tries"]] == [
        "I tried 1.5.",
        "I tried 1.19.",
    ]
    shutil.rmtree(site.home.logs)
    assert_both_say(site, id, "150.0 != 120", "+    return net * 1.19", never=["* 1.5"])


def test_a_cut_file_leads_to_the_rest_and_redone_work_no_longer_waits(site, task):
    desk = site.desk
    desk.hire("echo 42 > answer; seq 1500 > a-long")
    desk.run("try", task)
    assert_both_say(site, task, "by exit status alone", "is cut here", "+42", never=["+1499"])
    waiting = desk.add("--after", task)
    assert_both_say(site, waiting, f"comes after {task}")
    assert f'href="/entries/{task}"' in page_of(site, waiting)
    first = re.search(r'href="(/changes/[^"]+)"', page_of(site, task))[1]
    later = re.search(r'href="([^"]+)">Later lines', site.client.get(first).text)[1]
    assert "+1500<" in site.client.get(later).text
    for path in (first[:-1] + "9", first[:-1] + "x", f"/changes/{task}", first.replace("work", "try-7")):
        assert site.client.get(path).status_code == 404
    desk.run("decide", "revise", task, "--note", "Less, please.")
    assert_both_say(site, task, "The work that was sent back", "Less, please.", never=["would merge"])
    desk.run("decide", "undo")
    desk.run("decide", "retry", task)
    assert_both_say(site, task, "no longer waits for a merge", never=["would merge", "How it was judged"])


@pytest.mark.slow
def test_three_nights_show_chores_undone_work_and_a_red_base_with_its_fix(site, repo):
    desk = site.desk
    repo.commit(PRICE | {"price.py": RIGHT, "count": "5\n"})
    desk.enrol(repo, check=VERIFY, watch="7d")
    desk.hire("echo 3 > count", classes=["less"])
    chores = {"tidy": {"every": "7d", "run": "echo tidy > notes"}}
    chores["less"] = {"every": "7d", "task": "Lower it", "measure": "awk 1 c*", "goal": "lower"}
    desk.configure(chores=chores)
    review(desk, repo)
    ids = ids_by_class(desk)
    assert_both_say(site, ids["tidy"], "echo tidy > notes", "+tidy")
    assert_both_say(site, ids["less"], "awk 1 c*", "from 5 to 3", "+3")

    desk.run("decide", "drop", ids["tidy"], ids["less"])
    desk.run("decide", "merge", ids["dead-path"])
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit({"price.py": "def total(net):\n    return net * 1.19\n"}, "Use the new rate")
    repo.commit({"later": "x\n"})
    covering = desk.add(verify=VERIFY)
    desk.next_night()
    undoing = ["The commit that undid it", "This reverts commit", "-[guide](docs/guide.md)", "+[guide](docs/guide.md)"]
    assert_both_say(site, ids["dead-path"], *undoing, never=["would merge"])
    blame = ["119.0 != 120", "Use the new rate", "Owner", "+    return net * 1.19"]
    assert_both_say(site, covering, "Failing on the base", *blame, never=["+x"])

    desk.run("decide", "drop", covering)
    desk.next_night()
    id = ids_by_class(desk)["red-base"]
    assert_both_say(site, id, *blame, never=["+x"])
    assert "+    return net * 1.19" in desk.run("diff", id, "--commit").stdout
    fix = desk.add(title="mend the rate", verify=VERIFY)
    desk.hire("sed -i 's/1.19/1.2/' price.py")
    desk.run("try", fix)
    assert_both_say(site, id, "A fix that waits", "mend the rate")
    assert_both_say(site, fix, "From red to green", "test_price.Price.test_total")

    desk.run("decide", "drop", fix)
    assert "main of site.</a>" in site.client.get("/").text
    desk.run("try", id)
    assert "main of site. 1 fix waits for you." in site.client.get("/").text


@pytest.mark.slow
def test_a_flaky_test_shows_its_name_and_how_often_it_must_pass(site):
    Project(site.desk).commit({"cases/wobbles": FLAKY})
    site.desk.night()
    id = ids_by_class(site.desk)["flaky-test"]
    assert_both_say(site, id, "t::wobbles failed in", "it is wrong", "times in a row")


@pytest.mark.slow
@pytest.mark.exhaustive("url")
@pytest.mark.parametrize("place", ["path", "url"])
def test_a_pushed_review_shows_the_branch_as_last_fetched(site, repo, task, tmp_path, place):
    desk = site.desk
    repo.git("clone", "--bare", ".", str(tmp_path / "origin" / ".git"))
    repo.git("remote", "add", "origin", str(tmp_path / "origin"))
    repo.git("fetch", "origin")
    desk.configure(push=True)
    if place == "url":
        desk.configure(projects=[{"url": str(tmp_path / "origin"), "name": "site"}])
    desk.hire("echo 42 > answer")
    desk.night()
    assert_both_say(site, task, "+42", "as last fetched", never=["has moved", "is gone"])
    [branch] = Repo(tmp_path / "origin").branches()
    repo.git("fetch", "origin")
    commit_on(repo, branch, {"mine.txt": "mine\n"})
    if place == "path":
        assert_both_say(site, task, "unpushed commits", never=["+mine"])
    repo.git("push", "origin", branch)
    if place == "url":
        desk.next_night()
    assert_both_say(site, task, "has moved since it was verified", "+mine", "+42")


@pytest.mark.slow
def test_a_request_shows_its_rounds_its_comments_and_its_ci(site, repo, task, gitea, monkeypatch):  # noqa: F811
    desk = site.desk
    monkeypatch.setenv("FORGE_TOKEN", gitea.token)
    desk.configure(push=True, forges={gitea.host: {"kind": "gitea", "token_env": "FORGE_TOKEN"}})
    hosted = gitea.host_repo(repo)
    desk.hire("echo 42 > answer; echo round >> rounds")
    desk.night()
    assert_both_say(site, task, "/pulls/1", "+42", "knows of no failure")
    hosted.api("POST", "/issues/1/comments", body="/revise Once more.")
    desk.next_night()
    assert_both_say(site, task, "Once more.", "+1,2 @@", "no longer waits for a merge", never=["has moved"])
    hosted.api("POST", "/issues/1/comments", body=f"Is {gitea.token} safe?")
    tip = hosted.git("ls-remote", "origin", desk.show(task)["branch"]).split()[0]
    wait_for(lambda: hosted.git("ls-remote", "origin", "refs/pull/1/head").startswith(tip))
    hosted.api("POST", f"/statuses/{tip}", state="failure", context="build")
    desk.configure(workers={})
    desk.next_night()
    assert_both_say(site, task, "Is *** safe?", "CI failed on it", never=[gitea.token, "has moved"])


@pytest.mark.slow
def test_on_a_phone_every_file_is_named_before_any_long_one_is_shown(site, task, browser):
    site.desk.hire(f"echo 42 > answer; seq 9000 > a.lock; printf '\\0' > {'w' * 200}; seq 900 | xargs > line")
    site.desk.run("try", task)
    for scheme in ("light", "dark"):
        with browser.new_context(viewport={"width": 360, "height": 740}, has_touch=True, color_scheme=scheme) as phone:
            page = phone.new_page()
            page.goto(site.link())
            page.locator(f'a[href$="/entries/{task}"]:visible').last.tap()
            rows = page.locator("#work .files > .row")
            rows.last.wait_for()
            assert rows.count() == 4 and rows.last.bounding_box()["y"] < 2 * 740
            assert page.get_by_text("+42", exact=True).is_visible()
            assert not page.locator(".added", has_text="+39").is_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            rows.last.get_by_role("link").tap()
            page.get_by_text("Page 1 of 10").wait_for()
