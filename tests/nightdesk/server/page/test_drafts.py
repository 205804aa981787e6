"""Unsent answers in real Chromium, with the page's script and without it."""

import threading

import pytest

from nightdesk.api import deciding
from nightdesk.server import app
from tests.nightdesk.server.page.browser import open_phone

pytestmark = pytest.mark.slow


@pytest.fixture
def phone(browser, site):
    with open_phone(browser, script=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: pytest.fail(str(error)))
        yield page


def answer(page, cls, word, note):
    group = page.locator(".group", has_text=cls)
    group.get_by_role("radio", name=word).check()
    group.locator(".answers textarea").fill(note)


def unsent(page):
    """The chosen answers and the typed notes."""
    page.wait_for_load_state()
    values = page.eval_on_selector_all("input:checked, textarea", "fields => fields.map(each => each.value)")
    return [value for value in values if value]


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).tap()


def test_answers_outlast_other_pages_and_forms_and_go_once_they_are_used(site, phone):
    site.ask("old", cls="docs")
    site.ask("one", "two")
    phone.goto(site.link())
    answer(phone, "docs", "Drop", "obsolete")
    press(phone, "Send answers")
    answer(phone, "task", "Retry", "my words")
    press(phone, "Undo")
    assert unsent(phone) == ["retry", "my words"]
    with phone.expect_navigation():
        phone.get_by_role("link", name="two").tap()
    phone.go_back()
    assert unsent(phone) == ["retry", "my words"]
    other_tab = phone.context.new_page()
    other_tab.goto(site.address)
    assert unsent(other_tab) == ["retry", "my words"]
    press(phone, "Send answers")
    phone.go_back()
    assert unsent(phone) == [] and phone.evaluate("localStorage.length") == 0


def test_answers_outlast_an_expired_link_and_a_restart(site, phone, monkeypatch):
    site.ask("one")
    phone.goto(site.link())
    answer(phone, "task", "Retry", "my words")
    monkeypatch.setenv("NIGHTDESK_NOW", "2027-03-05T06:00")
    press(phone, "Send answers")
    assert "my words" in phone.locator("main").inner_text()
    site.publish(site.address)
    phone.goto(site.desk.run("serve", "--link", NIGHTDESK_NOW="2027-03-05T06:00").stdout.strip())
    assert unsent(phone) == ["retry", "my words"]


def test_an_answer_is_not_put_back_for_what_was_not_seen_but_its_note_is(site, phone):
    ids = site.ask("one", "two")
    phone.goto(site.link())
    answer(phone, "task", "Drop", "my words")
    site.desk.run("decide", "done", ids[0])
    phone.reload()
    assert unsent(phone) == ["drop", "my words"]
    ids += site.ask("three")
    phone.reload()
    assert unsent(phone) == ["my words"] and "choose again" in phone.get_by_role("alert").inner_text()
    site.desk.run("decide", "done", *ids[1:])
    site.ask("another")
    phone.reload()
    assert unsent(phone) == [] and "my words" in phone.locator("#unsent").inner_text()
    phone.get_by_role("button", name="Discard it").tap()
    assert phone.evaluate("localStorage.length") == 0


def test_without_scripts_back_keeps_the_form_but_no_answer_for_what_changed(site, browser):
    site.ask("one")
    with open_phone(browser, script=False) as context:
        phone = context.new_page()
        phone.goto(site.link())
        answer(phone, "task", "Drop", "my words")
        phone.goto(f"{site.address}/board")
        phone.go_back()
        assert unsent(phone) == ["drop", "my words"]
        phone.goto(f"{site.address}/board")
        site.ask("two")
        phone.go_back()
        assert "drop" not in unsent(phone)


def test_a_double_tap_on_a_slow_form_acts_once_and_the_page_follows_it(site, phone, monkeypatch):
    go_on, commit = threading.Event(), deciding.commit_sitting
    monkeypatch.setattr(deciding, "commit_sitting", lambda *args, **named: go_on.wait(30) and commit(*args, **named))
    monkeypatch.setattr(app, "_PATIENCE_SECONDS", 0.5)
    site.ask("one")
    phone.goto(site.link())
    answer(phone, "task", "Drop", "my words")
    phone.eval_on_selector(".send button", "button => { button.click(); setTimeout(() => button.click(), 100) }")
    phone.get_by_role("heading", name="Still working").wait_for()
    go_on.set()
    phone.get_by_role("button", name="Undo").wait_for()
    assert len(site.desk.events("decided")) == 1
    assert unsent(phone) == [] and phone.evaluate("localStorage.length") == 0
