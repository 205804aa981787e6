from datetime import timedelta

import pytest

from gate.model.roles import OWNER
from gate.verbs import reconciling
from gate.verbs.deciding import Decision
from nightdesk.api import deciding
from tests.gate.helpers import claim, gate_of, ids, refused, write
from tests.nightdesk.api.helpers import answers, asked, reviews, standing, stuck

NO_CONTRACT = "---\nproject: site\ntitle: By hand\n---\n"


@pytest.mark.parametrize("flags", [[], ["--for", "6d 12h"], ["--until", "2027-03-08"]])
def test_a_snooze_ends(desk, flags):
    waiting, ready = stuck(desk), desk.add()
    desk.run("decide", "snooze", waiting, ready, *flags)
    desk.date += timedelta(days=6)
    assert (asked(desk), ids(desk, "--ready")) == ({}, [])
    assert "is snoozed until" in refused(desk, "claim", ready, "--as", "ann")
    desk.date += timedelta(days=2)
    assert (asked(desk), ids(desk, "--ready")) == ({"escalated": [waiting]}, [ready])


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("snooze t0001 --for soon", "not a duration"),
        ("snooze t0001 --for 999999d999999d999999d", "10 years"),
        ("snooze t0001 --until 9999-12-31", "10 years"),
        ("snooze t0001 --until 2027-02-01", "in the past"),
        ("snooze t0001 --for 1d --until 2027-04-01", "not both"),
        ("drop t0001 --for 1d", "go with snooze"),
        ("undo --note why", "takes no --note"),
        ("undo t0001", "takes no id"),
    ],
)
def test_bad_flags_name_the_cause(desk, args, cause):
    stuck(desk)
    assert cause in refused(desk, "decide", *args.split(), status=2)


def test_the_night_leaves_what_is_snoozed_or_mine_and_works_what_is_released(desk, repo):
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})
    desk.hire("echo 42 > answer")
    gone = desk.add()
    mine, asleep, waiting = desk.add(), desk.add(), stuck(desk, title="the sleeper")
    follower = desk.add("--after", gone)
    desk.run("decide", "drop", gone)
    desk.run("decide", "mine", mine, follower)
    desk.run("decide", "snooze", asleep, waiting)
    assert "the sleeper" not in desk.night()
    assert (asked(desk), desk.show(mine)["attempts"], desk.show(asleep)["attempts"]) == ({}, [], [])
    desk.run("release", mine)
    desk.next_night()
    assert asked(desk) == {"review": [mine]}


@pytest.mark.parametrize("back", [["release"], ["decide", "retry"]])
def test_an_entry_with_no_contract_can_be_mine_and_asks_again_when_given_back(desk, back):
    write(desk, "bare", NO_CONTRACT)
    assert "retry" not in answers(desk)
    desk.run("decide", "mine", "bare")
    assert asked(desk) == {}
    desk.run(*back, "bare")
    assert asked(desk) == {"contract": ["bare"]}


def test_only_answers_that_the_gate_would_take_are_offered(desk):
    claim(desk, held := desk.add())
    desk.run("escalate", held, "stop")
    assert answers(desk) == ["drop", "snooze", "done"]
    assert "held by ann" in refused(desk, "decide", "mine", held)


@pytest.mark.parametrize(("answer", "holder"), [("retry", None), ("mine", "owner"), ("drop", None)])
def test_an_overdue_lease_is_taken_back_and_undo_returns_it(desk, answer, holder):
    token = claim(desk, id := desk.add())
    desk.date += timedelta(days=8)
    assert asked(desk) == {"overdue": [id]}
    desk.run("decide", answer, id)
    assert (asked(desk), desk.show(id)["holder"]) == ({}, holder)
    refused(desk, "renew", id, "--token", token)
    desk.run("decide", "undo")
    assert asked(desk) == {"overdue": [id]}
    desk.run("renew", id, "--token", token)


def test_a_review_whose_ci_failed_can_be_redone_and_that_undone(desk, repo):
    (id,) = reviews(desk, repo, "a.md")
    with gate_of(desk).batch() as batch:
        reconciling.record_ci_failure(batch, id, "CI fails")
    before = standing(desk, id)
    assert (asked(desk), answers(desk)) == ({"ci": [id]}, ["retry", "drop", "snooze", "merge"])
    assert "in review" in refused(desk, "decide", "mine", id)
    desk.run("decide", "retry", id)
    assert ids(desk, "--ready") == [id]
    desk.run("decide", "undo")
    assert standing(desk, id) == before
    desk.run("decide", "merge", id)
    assert [(event["reason"], event["answer"]) for event in desk.events("decided")] == [
        ("ci", "retry"),
        ("ci", "merge"),
    ]
    assert "cannot be undone" in refused(desk, "decide", "undo")


def test_undo_leaves_a_merge(desk, repo):
    first, second = reviews(desk, repo, "a.md", "b.md")
    other = stuck(desk)
    decisions = [Decision(first, "merge"), Decision(second, "merge"), Decision(other, "drop")]
    assert sorted(deciding.commit_sitting(gate_of(desk).home, OWNER, decisions).settled) == [first, second, other]
    desk.run("decide", "undo")
    assert [entry["state"] for entry in desk.entries()] == ["done", "done", "pending"]


def test_a_retry_beside_a_drop_does_not_answer_the_question_that_the_drop_raises(desk):
    first = stuck(desk)
    second = stuck(desk, "--after", first)
    deciding.commit_sitting(gate_of(desk).home, OWNER, [Decision(first, "drop"), Decision(second, "retry")])
    assert asked(desk) == {"dependency": [second]}
    desk.run("decide", "undo")
    assert asked(desk) == {"escalated": [first, second]}


def test_a_snooze_of_no_length_wakes_an_entry(desk):
    desk.run("decide", "snooze", id := stuck(desk))
    desk.run("decide", "snooze", id, "--for", "0s")
    assert asked(desk) == {"escalated": [id]}


def test_the_terminal_says_how_to_give_a_contract(desk):
    (desk.home / "queue").mkdir(exist_ok=True)
    (desk.home / "queue" / "by-hand.md").write_text("---\nproject: site\ntitle: By hand\n---\n")
    assert "nightdesk edit by-hand --verify" in desk.run("decide").stdout
