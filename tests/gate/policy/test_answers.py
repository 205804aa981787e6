"""The sitting offers only answers that the gate takes."""

from datetime import timedelta
from typing import get_args

import pytest

from gate.model.entry import Review
from gate.model.events import Reason, Try
from gate.model.roles import DESK, OWNER
from gate.policy import answers
from gate.policy.questions import open_question
from gate.verbs import deciding, tries
from tests.gate.helpers import claim, gate_of, refused, write


def pending(desk):
    desk.add("--id", "a")


def proposal(desk):
    desk.add("--id", "a", "--proposal")


def without_contract(desk):
    write(desk, "a", "---\nproject: site\ntitle: An idea\n---\n")


def held(desk):
    pending(desk)
    return claim(desk, "a")


def overdue(desk):
    held(desk)
    desk.date += timedelta(days=8)


def held_by_owner_without_contract(desk):
    without_contract(desk)
    desk.run("decide", "mine", "a")
    desk.date += timedelta(days=8)


def in_review(desk):
    review = Review(branch="nightdesk/a", commit="1", tip="1", base="0")
    verdict = tries.TryResult(Try(night="2027-03-01", worker="ann", outcome="verified"), review)
    with gate_of(desk).batch(DESK._replace(token=held(desk))) as batch:
        tries.record(batch, "a", verdict)


SITUATIONS = [pending, proposal, without_contract, held, overdue, held_by_owner_without_contract, in_review]


def choices(desk):
    (group,) = desk.json("decide")["groups"]
    return [choice["answer"] for choice in group["choices"]]


def test_every_question_has_a_row():
    assert set(answers.QUESTIONS) == {*get_args(Reason), "review", "overdue"}


@pytest.mark.parametrize("situation", SITUATIONS)
def test_every_offered_answer_is_taken(desk, monkeypatch, situation):
    """Each reason is put on the entry in turn. Nothing is committed, so each answer meets the same entry."""
    situation(desk)
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])

    def question_in(batch, reason):
        entry = batch.get("a").entry
        if reason:
            entry.ask_owner(reason, "for the test")
        return entry, open_question(batch, entry)

    for reason in [None, *get_args(Reason)]:
        with gate_of(desk).batch(OWNER) as batch:
            entry, question = question_in(batch, reason)
        if question is None:
            assert reason is None
            continue
        offered = answers.offered_answers(entry, question)
        assert "drop" in offered
        assert "merge" not in offered or entry.state == "review"
        for answer in set(offered) - {"merge"}:  # A merge needs git, and has a test of its own.
            with gate_of(desk).batch(OWNER) as batch:
                question_in(batch, reason)
                deciding.decide(batch, [deciding.Decision("a", answer, note="a note")])
                decided = batch.discard()[-1]
            assert (decided.reason, decided.answer) == (question, answer)


@pytest.mark.parametrize(
    ("situation", "offered"),
    [
        (without_contract, ["drop", "snooze", "mine", "done"]),
        (overdue, ["retry", "drop", "snooze", "mine", "done"]),
        (held_by_owner_without_contract, ["retry", "drop", "snooze", "mine", "done"]),
        (in_review, ["merge", "drop", "retry", "snooze"]),
    ],
)
def test_the_command_line_takes_what_its_sitting_offers(desk, situation, offered):
    situation(desk)
    assert choices(desk) == offered
    for answer in offered:
        if answer != "merge":
            desk.run("decide", answer, "a")
            desk.run("decide", "undo")
    assert choices(desk) == offered


def test_a_proposal_that_asks_for_approval_is_only_approved_or_dropped(desk):
    proposal(desk)
    desk.run("propose", "a", "Rewrite it", "--approval")
    assert choices(desk) == ["approve", "drop"]
    assert "is a proposal" in refused(desk, "decide", "snooze", "a")
    desk.run("decide", "approve", "a")
    assert desk.show("a")["needs"] is None


def test_a_held_entry_is_not_offered_what_would_end_its_lease(desk):
    held(desk)
    desk.run("escalate", "a", "Is this wanted?")
    assert choices(desk) == ["drop", "snooze", "done"]
    assert "release it first" in refused(desk, "decide", "retry", "a")


def test_a_merge_is_taken_exactly_when_it_is_offered(desk, task):
    desk.hire("echo 42 > answer")
    desk.night()
    desk.run("escalate", task, "Look first")
    assert choices(desk) == ["retry", "drop", "snooze", "done"]
    assert "needs your answer first" in refused(desk, "decide", "merge", task)
    desk.run("decide", "retry", task)
    desk.next_night()
    assert "merge" in choices(desk)
    desk.run("decide", "merge", task)
    assert desk.show(task)["state"] == "done"
