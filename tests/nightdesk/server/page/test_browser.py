"""Real Chromium at a phone's size, with script off."""

import pytest

from tests.nightdesk.server.page.browser import WIDTH, open_phone
from tests.nightdesk.server.page.site import HOSTILE, review

pytestmark = pytest.mark.slow


@pytest.fixture
def phone(browser):
    with open_phone(browser, script=False) as context:
        yield context.new_page()


def test_twenty_decisions_in_four_groups_take_five_taps_from_another_sites_link(site, phone):
    answers = {"docs": "Retry", "flaky": "Drop", "lint": "Done", "build": "Mine"}
    for cls in answers:
        site.ask(*(f"{cls} {number}" for number in range(5)), cls=cls)
    phone.goto(f"data:text/html,<a href='{site.link()}'>note</a>")
    phone.get_by_text("note").tap()
    phone.wait_for_url(f"{site.address}/")
    assert phone.locator("input:checked").count() == 0
    groups = [phone.locator(".group", has_text=cls).get_by_text(word, exact=True).last for cls, word in answers.items()]
    taps = [*groups, phone.get_by_role("button", name="Send answers")]
    for target in taps:
        target.tap()
    assert phone.get_by_role("status").locator("span").first.inner_text() == "Settled 20 entries."
    assert site.states() == [(state, None) for state in ("pending", "dropped", "done", "in_progress") for _ in range(5)]
    phone.get_by_role("button", name="Undo").tap()
    phone.get_by_role("heading", name="20 decisions").wait_for()


def test_hostile_text_stays_text_and_nothing_scrolls_sideways(site, repo, phone):
    id = review(site.desk, repo, f"[guide](guide.md) {HOSTILE}\n")
    [asked] = site.ask(HOSTILE, cls="w" * 30, why=HOSTILE)
    site.send({"text": HOSTILE, "project": "site"}, "/proposals")
    complaints, requests = [], []
    phone.on("console", lambda message: complaints.append(message.text))
    phone.on("request", lambda request: requests.append(request.url))
    phone.goto(site.link())
    for path in ("/", "/board", "/proposals", f"/entries/{id}", f"/entries/{asked}", "/reports/2027-03-01"):
        assert phone.goto(site.address + path).ok
        phone.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert phone.evaluate("document.documentElement.scrollWidth") <= WIDTH, path
        assert phone.locator("main script, img").count() == 0
        assert path.startswith("/reports") or HOSTILE[:60] in phone.locator("main").inner_text()
    assert not complaints and all(url.startswith(site.address) for url in requests)


def test_it_follows_the_phones_light_or_dark(site, phone):
    phone.goto(site.link())
    reds = {}
    for scheme in ("light", "dark"):
        phone.emulate_media(color_scheme=scheme)
        reds[scheme] = phone.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert reds["dark"] < 50 and reds["light"] > 200
