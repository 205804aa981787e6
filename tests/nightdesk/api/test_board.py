from datetime import timedelta

from rich.cells import cell_len

from tests.gate.helpers import claim, write
from tests.nightdesk.api.helpers import HOSTILE, reviews, stuck


def propose(desk, id):
    desk.run("add", "--proposal", "--project", "site", "--title", "an idea", "--id", id)


def test_each_open_entry_is_in_one_column_in_its_order(desk, repo):
    review = reviews(desk, repo, "a.md")
    desk.hire("true")
    propose(desk, "old")
    claim(desk, slow := desk.add())
    desk.date += timedelta(days=8)
    propose(desk, "new")
    claim(desk, quick := desk.add(), name="bob")
    later, sooner, blocked = desk.add(), desk.add("--priority", 1), desk.add("--after", slow)
    waiting, asleep = stuck(desk), stuck(desk)
    desk.run("decide", "snooze", asleep)
    desk.run("decide", "done", desk.add())
    columns = {column["name"]: column["cards"] for column in desk.json("board")["columns"]}
    assert {name: [card["id"] for card in cards] for name, cards in columns.items()} == {
        "needs_you": [waiting],
        "review": review,
        "in_progress": [slow, quick],
        "ready": [sooner, later],
        "blocked": [blocked],
        "snoozed": [asleep],
        "proposals": ["old", "new"],
    }
    assert [card["overdue"] for card in columns["in_progress"]] == [True, False]
    text = desk.run("board").stdout
    assert "In progress (2, 1 in progress for over a week)" in text
    assert f"! {slow}" in text


def test_the_board_fits_80_columns_and_shows_text_as_text(desk):
    stuck(desk, title=HOSTILE, why="x" * 500)
    desk.add("--id", "a" * 32, title="日本語" * 100)
    write(desk, "broken", "no front matter")
    result = desk.run("board", COLUMNS="80")
    assert max(map(cell_len, result.stdout.splitlines())) <= 80
    assert "[bold red]x[/] \\x1b" in result.stdout
    assert "queue/broken.md" in result.stderr


def columns(desk):
    """The ids in each column that has any."""
    found = desk.json("board")["columns"]
    return {column["name"]: [card["id"] for card in column["cards"]] for column in found if column["cards"]}


def test_a_renewed_lease_is_not_overdue(desk):
    id = desk.add()
    token = claim(desk, id)
    desk.date += timedelta(days=8)
    assert f"! {id}" in desk.run("board").stdout
    desk.run("renew", id, "--token", token)
    [card] = [card for column in desk.json("board")["columns"] for card in column["cards"]]
    assert (card["days"], card["overdue"]) == (8, False)


def test_a_proposal_that_asks_for_approval_needs_you_on_the_board_and_in_the_list(desk):
    propose(desk, "idea")
    assert columns(desk) == {"proposals": ["idea"]}
    desk.run("propose", "idea", "Rewrite it all.", "--approval")
    assert columns(desk) == {"needs_you": ["idea"]}
    assert "needs you" in desk.run("list").stdout


def test_an_entry_is_ready_only_if_someone_will_take_it(desk):
    id = desk.add()
    assert columns(desk) == {"blocked": [id]}
    desk.configure(workers={"ann": {"mode": "manual"}})
    assert columns(desk) == {"ready": [id]} and "for ann to claim" in desk.run("board").stdout
