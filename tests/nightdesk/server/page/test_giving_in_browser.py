"""Giving work in real Chromium at a phone's size, with the page's script on."""

import pytest

from tests.nightdesk.server.page.browser import WIDTH, open_phone
from tests.nightdesk.server.page.site import HOSTILE

pytestmark = pytest.mark.slow


@pytest.fixture
def phone(site, browser):
    with open_phone(browser, script=True) as context:
        page = context.new_page()
        page.goto(site.link())
        page.get_by_role("link", name="Add").tap()
        yield page


def test_a_command_with_a_phones_punctuation_is_given_in_its_plain_form(site, phone):
    phone.get_by_label("The first line").fill("Dark mode")
    phone.get_by_text("Nothing can").tap()
    assert not phone.get_by_label("The command").is_visible()
    phone.get_by_text("A command", exact=True).tap()
    phone.get_by_label("The command").fill("pytest \u2014lf")
    phone.get_by_role("button", name="Give the task").tap()
    phone.get_by_text("Use its plain form").tap()
    phone.get_by_role("button", name="Give the task").tap()
    phone.get_by_text("The task is in the queue").wait_for()
    assert site.desk.show("t0001")["verify"] == "pytest --lf"
    assert [field.input_value() for field in phone.locator("textarea").all()] == ["", ""]


def test_a_chores_result_appears_by_itself_and_its_output_stays_text(site, repo, phone):
    repo.commit({"words": HOSTILE})
    site.desk.configure(chores={"files": {"run": "cat words; exit 1"}})
    phone.get_by_role("link", name="Chores").tap()
    phone.get_by_role("button", name="Run now").tap()
    phone.get_by_text("Its output").tap()
    assert HOSTILE[:60] in phone.locator("main").inner_text()
    assert phone.evaluate("document.documentElement.scrollWidth") <= WIDTH
