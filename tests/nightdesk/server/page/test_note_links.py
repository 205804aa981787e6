"""From a note that came through a real ntfy, and from the report, to an entry's page and its merge."""

import re

import httpx
import pytest

from tests.fleet.forges.conftest import gitea  # noqa: F401
from tests.fleet.process.sandbox.conftest import boxed, on_path, with_sandbox  # noqa: F401
from tests.nightdesk.delivery.conftest import Topic, ntfy_server  # noqa: F401
from tests.nightdesk.server.page.browser import WIDTH, open_phone
from tests.nightdesk.server.page.site import review


@pytest.fixture
def delivered(site, repo, ntfy_server):  # noqa: F811
    """A review's id, and the link on its line in the note that ntfy got."""
    topic = Topic(ntfy_server)
    site.desk.configure(notify=[topic.url])
    id = review(site.desk, repo)
    (message,) = topic.messages()
    return id, re.search(r"1 dead link repaired, ready to merge (\S+)\n", message["message"])[1]


def test_a_reviews_link_opens_its_entry_and_its_token_is_stored_nowhere(site, delivered):
    id, link = delivered
    with httpx.Client(follow_redirects=True, trust_env=False, verify=False) as newcomer:
        page = newcomer.get(link)
    assert (page.status_code, str(page.url)) == (200, f"{site.address}/entries/{id}")
    assert "docs/guide.md" in page.text
    token = link.partition("?k=")[2].encode()
    assert [path for path in site.desk.home.rglob("*") if path.is_file() and token in path.read_bytes()] == []


@pytest.fixture
def hosted(boxed, site, repo, task, gitea, monkeypatch):  # noqa: F811
    """The project on a real Gitea, with a worker that solves its task only where the desk's home is hidden."""
    monkeypatch.setenv("FORGE_TOKEN", gitea.token)
    boxed.configure(push=True, forges={gitea.host: {"kind": "gitea", "token_env": "FORGE_TOKEN"}})
    boxed.hire(f"test -e {boxed.home}/config.yaml || echo 42 > answer")
    return gitea.host_repo(repo)


def background_of(phone):
    return phone.evaluate("getComputedStyle(document.body).backgroundColor")


@pytest.mark.slow
def test_work_from_the_sandbox_is_merged_on_the_forge_from_its_link_in_the_note(
    site,
    task,
    hosted,
    browser,
    ntfy_server,  # noqa: F811
):
    topic = Topic(ntfy_server)
    site.desk.configure(notify=[topic.url])
    site.desk.night()
    (message,) = topic.messages()
    link = re.search(r"find the answer, ready to merge (\S+)\n", message["message"])[1]
    with open_phone(browser, script=True) as context:
        phone = context.new_page()
        phone.goto(f"data:text/html,<a href='{link}'>note</a>")
        phone.get_by_text("note").tap()
        phone.wait_for_url(f"{site.address}/entries/{task}")
        backgrounds = set()
        for scheme in ("light", "dark"):
            phone.emulate_media(color_scheme=scheme)
            backgrounds.add(background_of(phone))
            assert phone.evaluate("document.documentElement.scrollWidth") <= WIDTH
            assert phone.locator(".added").all_inner_texts() == ["+42"]
        assert len(backgrounds) == 2

        phone.goto(f"{site.address}/reports/{site.desk.date}")
        assert phone.evaluate("document.documentElement.scrollWidth") <= WIDTH
        phone.get_by_role("link", name="Read it and answer").tap()
        phone.wait_for_url(f"{site.address}/entries/{task}")
        phone.get_by_role("radio", name="Merge", exact=False).first.tap()
        phone.get_by_role("button", name="Send this answer").tap()
        phone.get_by_text("Merged on").wait_for(timeout=120_000)
    assert [request["merged"] for request in hosted.requests()] == [True]
    hosted.git("fetch", "origin")
    assert hosted.git("show", "origin/main:answer").strip() == "42"
    assert site.desk.show(task)["state"] == "done"
