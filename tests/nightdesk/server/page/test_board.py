import html
import re

import pytest

from gate.model.roles import OWNER
from gate.storage.batch import Gate
from gate.verbs import adding
from nightdesk.api import search
from nightdesk.server.page import board
from tests.nightdesk.server.page.browser import WIDTH, open_phone
from tests.nightdesk.server.page.site import HOSTILE
from tests.repos import Repo


def cards(text):
    return re.findall(r'class="link" href="/entries/([\w-]+)"', text)


def chips(text):
    return {label: int(count) for label, count in re.findall(r">([\w ]+) <b>(\d+)</b></a>", text)}


def test_next_links_reach_every_entry_once_and_keep_the_filter(site, tmp_path, monkeypatch):
    monkeypatch.setattr(board, "PAGE_SIZE", 4)
    site.desk.enrol(Repo(tmp_path / "api"))
    site.desk.hire("true", projects=["site"])
    drafts = [
        adding.Draft(project=project, title=f"{word} {number}", verify="make")
        for project in ("site", "api")
        for word in ("Café & bar", "Tea")
        for number in range(5)
    ]
    with Gate(site.home).batch(OWNER) as batch:
        adding.add(batch, drafts, ["site", "api"])

    def walk(path):
        text = site.client.get(path).text
        following = re.search(r'rel="next" href="([^"]*)"', text)
        return cards(text) + (walk(html.unescape(following[1])) if following else [])

    def terminal(*flags):
        return [card["id"] for column in site.desk.json("board", *flags)["columns"] for card in column["cards"]]

    assert len(set(walk("/board"))) == 20 and walk("/board") == terminal()
    found = walk("/board?q=CAFE+%26&project=api")
    assert len(found) == 5 and found == terminal("--search", "CAFE &", "--project", "api")
    assert chips(site.client.get("/board?q=cafe&column=ready").text) == {"All": 10, "Ready": 5, "Blocked": 5}
    assert walk("/board?column=blocked") == terminal("--column", "blocked") == terminal("--project", "api")
    assert len(cards(site.client.get("/board?page=99").text)) == 4
    assert "No entry matches" in site.client.get("/board?q=coffee").text
    assert [site.client.get(f"/board?{query}").status_code for query in ("page=x", "column=x")] == [404, 404]

    site.desk.run("decide", "drop", found[0])
    assert found[0] not in walk("/board") and walk("/board?column=closed") == found[:1]
    assert walk("/board?q=cafe&project=api") == [*found[1:], found[0]]


@pytest.mark.parametrize(
    ("typed", "is_found"),
    [("zoe", True), ("ZOË", True), ("strasse lodz", True), ("don\u2019t.", True), ("“c++”", True), ("zoe c#", False)],
)
def test_words_are_found_as_a_phone_types_them(typed, is_found):
    assert search.has_all(search.words_of(typed), ["Zoe\u0308: don't use C++", "Straße in Łódź"]) == is_found


def test_a_stuck_entry_is_marked_and_one_that_waits_links_to_it(site, task):
    desk = site.desk
    desk.hire("echo 40 > answer")
    later = desk.add("--after", task)
    for _ in range(2):
        desk.run("try", task, status=1)
    text = site.client.get("/board").text
    assert chips(text) == {"All": 2, "Ready": 1, "Blocked": 1, "Only stuck": 1}
    assert f'class="next" href="/entries/{task}"' in text and f"It comes after {task}" in text
    stuck = site.client.get("/board?stuck=1").text
    assert cards(stuck) == [task] and "Stuck: 2 failed tries" in stuck
    printed = desk.run("board", "--stuck").stdout
    assert "Stuck: 2 failed tries" in printed and later not in printed


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_finds_an_entry_and_revokes_a_rule(site, task, browser, scheme):
    site.desk.run("decide", "drop", *site.ask(*(f"{number} {HOSTILE}" for number in range(3)), cls="w" * 30))
    wanted = site.desk.add("--after", task, title=f"Café {HOSTILE}")
    site.desk.night()
    with open_phone(browser, script=False) as context:
        phone = context.new_page()
        phone.emulate_media(color_scheme=scheme)
        phone.goto(site.link())
        for tab in ("Decide", "Nights", "Rules", "Board"):
            phone.get_by_role("link", name=tab, exact=True).tap()
            phone.locator("nav [aria-current]", has_text=tab).wait_for()
            assert phone.evaluate("document.documentElement.scrollWidth") <= WIDTH, tab
        phone.get_by_label("Search").fill("CAFE ")
        phone.get_by_role("button", name="Find").tap()
        phone.get_by_text("1 entry matches").wait_for()
        assert cards(phone.content()) == [wanted]
        phone.goto(f"{site.address}/reports/{site.desk.date}")
        phone.get_by_role("link", name="Rules", exact=True).tap()
        phone.get_by_role("button", name="Accept").tap()
        phone.get_by_role("button", name="Revoke").tap()
        phone.get_by_text("There are no rules").wait_for()
