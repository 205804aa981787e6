"""From a note that came through a real ntfy, and from the report, to an entry's page."""

import re

import httpx
import pytest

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


@pytest.mark.thorough
def test_a_tap_in_the_note_and_one_in_the_report_open_the_review(site, delivered, browser):
    id, link = delivered
    with open_phone(browser, script=False) as context:
        phone = context.new_page()
        phone.goto(f"data:text/html,<a href='{link}'>note</a>")
        phone.get_by_text("note").tap()
        phone.wait_for_url(f"{site.address}/entries/{id}")
        phone.goto(f"{site.address}/reports/{site.desk.date}")
        assert phone.evaluate("document.documentElement.scrollWidth") <= WIDTH
        phone.get_by_role("link", name="Read it and answer").tap()
        phone.wait_for_url(f"{site.address}/entries/{id}")
        assert "docs/guide.md" in phone.locator("main").inner_text()
