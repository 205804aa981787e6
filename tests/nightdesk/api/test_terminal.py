from datetime import timedelta

import pytest

from tests.gate.helpers import assert_agreement, queue
from tests.nightdesk.api.helpers import HOSTILE, asked, reviews, stuck


def test_one_key_answers_a_group_and_the_sitting_is_one_batch(desk, sit):
    skipped = stuck(desk, "--class", "docs")
    desk.date += timedelta(days=1)
    first, odd, last = stuck(desk, title=HOSTILE, why=HOSTILE), stuck(desk), stuck(desk)
    before = asked(desk)
    terminal = sit()
    assert "[1/2]" in terminal.press("d")
    terminal.press("b")
    assert skipped in terminal.press("n")
    assert "[bold red]x[/] \\x1b]0;owned" in terminal.press("v")
    terminal.type(first)
    assert "sh test.sh" in terminal.press("x")
    terminal.type("9")
    assert "9 is not in this group" in terminal.type("2")
    assert first not in terminal.press("d")
    terminal.press("r")
    terminal.type("use the café's API")
    terminal.commit()
    assert "Settled 3 entries" in terminal.end()
    assert not any(escape in terminal.screen.decode() for escape in ("\x1b]", "\x1b[2J", "\x07", "\x9b"))
    events = desk.events("decided")
    assert [(event["entry"], event["answer"]) for event in events] == [(odd, "drop"), (first, "retry"), (last, "retry")]
    assert len({event["batch"] for event in events}) == 1
    assert desk.show(last)["notes"][0]["text"] == "use the café's API"
    desk.run("decide", "undo")
    assert asked(desk) == before
    assert_agreement(desk)


def test_ctrl_c_commits_nothing(desk, sit):
    stuck(desk), stuck(desk, "--class", "docs")
    before = queue(desk)
    terminal = sit()
    terminal.press("d")
    terminal.press("\x03")
    assert "Nothing was committed" in terminal.end(130)
    assert queue(desk) == before


def test_an_entry_that_changed_meanwhile_is_shown_again(desk, sit):
    same, changed = stuck(desk), stuck(desk)
    terminal = sit()
    terminal.press("d")
    desk.run("escalate", changed, "a new question")
    terminal.commit()
    assert "a new question" in terminal.press("i")
    terminal.commit()
    terminal.end()
    assert (desk.show(same)["state"], desk.show(changed)["holder"]) == ("dropped", "owner")


def test_a_failed_merge_says_why_and_the_other_answers_stand(desk, repo, sit):
    both = reviews(desk, repo, "a.md", "b.md")
    other = stuck(desk)
    repo.write({"a.md": "An edit that the merge would overwrite.\n"})
    terminal = sit()
    terminal.press("m")
    terminal.press("f")
    terminal.commit()
    assert terminal.end(1).count("Not merged, because") == 1
    assert (asked(desk), desk.show(other)["state"]) == ({"review": both}, "done")


def test_without_a_terminal_the_groups_are_printed_oldest_first_and_nothing_changes(desk):
    old = stuck(desk, "--id", "z", "--class", "docs", why=HOSTILE)
    desk.date += timedelta(days=2)
    new = stuck(desk, "--id", "a")
    before = desk.events()
    found = desk.json("decide")
    assert ([group["entries"][0]["id"] for group in found["groups"]], found["offers"]) == ([old, new], [])
    text = desk.run("decide", stdin="d\n").stdout
    assert all(part in text for part in ("How should it go on?", "(z, 2 days)", "\\x1b[2J", "asked again in a week"))
    assert desk.events() == before


@pytest.mark.parametrize(("key", "changes", "left"), [("a", ["accepted"], 0), ("d", ["declined"], 0), ("n", [], 1)])
def test_a_rule_is_offered_with_its_cases_after_the_answers(desk, sit, key, changes, left):
    for title in ("first case", "second case"):
        desk.run("decide", "drop", stuck(desk, "--class", "docs", title=title))
        desk.date += timedelta(days=1)
    stuck(desk, "--class", "docs")
    terminal = sit()
    terminal.press("d")
    terminal.commit()
    assert "first case" in terminal.press(key, at="n not now:")
    terminal.end()
    assert ([event["change"] for event in desk.events("rule")], len(desk.json("decide")["offers"])) == (changes, left)


def test_an_entry_that_is_split_off_and_skipped_is_not_merged_with_its_branch(desk, repo, sit):
    first, second = reviews(desk, repo, "a.md", "b.md")
    terminal = sit()
    terminal.press("x")
    terminal.type(first)
    terminal.press("n")
    terminal.press("m")
    terminal.commit()
    terminal.end()
    assert (asked(desk), desk.show(second)["state"]) == ({"review": [first]}, "done")


def test_a_branch_merges_once_its_changed_entry_is_answered_too(desk, repo, sit):
    both = reviews(desk, repo, "a.md", "b.md")
    terminal = sit()
    terminal.press("m")
    desk.run("note", both[1], "hello")
    terminal.commit()
    terminal.press("m")
    terminal.commit()
    terminal.end()
    assert [desk.show(id)["state"] for id in both] == ["done", "done"]


def test_a_review_is_revised_with_a_note_where_a_worker_could_do_it(desk, repo, sit):
    [id] = reviews(desk, repo, "a.md")
    assert "revise" not in desk.run("decide").stdout
    desk.hire("true")
    terminal = sit()
    terminal.press("e")
    terminal.type("")
    terminal.press("e")
    terminal.type("Link to the index.")
    terminal.commit()
    terminal.end()
    assert (desk.show(id)["state"], desk.show(id)["notes"][0]["text"]) == ("pending", "Link to the index.")
