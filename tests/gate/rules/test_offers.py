import pytest

from gate.model.entry import Entry
from gate.model.events import Decided
from gate.rules import decisions, learning
from gate.rules.rule import choose_rule
from tests.gate.rules.helpers import DROP, answer, listed, ruled, stuck


def cases(words, cls="flaky", reason="escalated"):
    """One sitting for each word."""
    about = {"actor": "owner", "project": "site", "title": "A case", "cls": cls, "reason": reason}
    return [Decided(batch=n, entry=f"e{n}", answer=word, **about) for n, word in enumerate(words.split())]


def offered(events, steps=None):
    return {id: suggestion.rule for id, suggestion in learning.suggest_rules(events, {}, (steps or {}).get).items()}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (cases("drop drop"), []),
        (cases("drop drop drop"), [DROP]),
        (cases("drop drop done drop"), []),
        (cases("drop drop drop done"), []),
        (cases("done drop drop drop"), [DROP]),
        (cases("drop drop") + cases("drop", reason="green"), []),
        (cases("drop drop drop", cls="task"), []),
        (cases("drop drop drop", cls="risk"), []),
        (cases("drop drop drop", reason=None), []),
        (cases("merge merge merge", reason="review"), ["flaky-review-merge.site"]),
    ],
)
def test_only_three_like_answers_running_to_one_kind_are_offered(events, expected):
    assert list(offered(events)) == expected


def test_a_sitting_with_mixed_answers_teaches_nothing():
    events = cases("retry drop drop drop")
    for event in events:
        event.batch = 1
    assert not offered(events)


def test_a_class_of_any_spelling_gives_a_plain_name_of_its_own():
    names = [id for cls in ("../a b", "a-b", "日本", "中国") for id in offered(cases("drop drop drop", cls=cls))]
    assert len(set(names)) == 4
    assert all(id.isascii() and id[0].isalnum() and "/" not in id for id in names)


def test_a_rule_approves_only_the_steps_that_were_approved_three_times():
    events = cases("approve approve approve", reason="approval")
    assert not offered(events, {"e0": "one", "e1": "two", "e2": "one"})
    rules = offered(events, {"e0": "one", "e1": "one", "e2": "one"})
    same, other = (Entry(id="e", project="site", title="t", cls="flaky", approval=steps) for steps in ("one", "two"))
    assert choose_rule(rules, same, "approval") == "flaky-approval-approve.site"
    assert choose_rule(rules, other, "approval") is None


def test_an_offer_shows_its_cases_and_settles_nothing(desk):
    answer(desk, "drop", 3)
    (offer,) = desk.json("rules")["offered"]
    assert (offer["id"], offer["class"], offer["decision"], offer["project"]) == (DROP, "flaky", "drop", "site")
    assert "- site: Case 2" in desk.run("rules").stdout
    stuck(desk)
    desk.night()
    assert ruled(desk) == []


def test_cases_from_several_projects_offer_a_rule_for_all(desk):
    answer(desk, "drop", 2)
    answer(desk, "drop", project="api")
    assert [offer["project"] for offer in desk.json("rules")["offered"]] == [None]


def test_an_undone_batch_neither_counts_nor_breaks_the_run(desk):
    answer(desk, "drop", 2)
    for word in ("drop", "done"):
        answer(desk, word)
        desk.run("decide", "undo")
        assert listed(desk, "offered") == []
    answer(desk, "drop")
    assert listed(desk, "offered") == [DROP]


def test_a_declined_offer_returns_after_three_more_answers(desk):
    answer(desk, "drop", 3)
    desk.run("rules", "revoke", DROP)
    answer(desk, "drop", 2, project="api")
    assert listed(desk, "offered") == []
    answer(desk, "drop", project="api")
    assert listed(desk, "offered") == ["flaky-escalated-drop.api"]


def test_old_nights_are_not_read(desk):
    answer(desk, "drop", 3)
    for day in range(decisions.NIGHTS):
        assert day < decisions.NIGHTS - 1 or listed(desk, "offered") == [DROP]
        (desk.home / "traces" / f"{2028 + day}-01-01.jsonl").touch()
    assert listed(desk, "offered") == []


def test_only_the_owner_accepts_or_revokes_and_only_what_exists(desk):
    answer(desk, "drop", 3)
    for action in ("accept", "revoke"):
        assert "only the owner" in desk.run("rules", action, DROP, status=3, NIGHTDESK_AS="ann").stderr
        assert "no rule '../config'" in desk.run("rules", action, "../config", status=3).stderr
    assert listed(desk, "offered") == [DROP]
