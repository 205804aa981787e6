"""What a child said and spent outlasts a kill, and the owner's taking its entry away."""

import json

import pytest
from msgspec.structs import replace

from drain.child.leftovers import clear_leftovers
from drain.child.outbox_owner import OutboxOwner
from drain.child.program import outbox_path
from drain.schedule.limits import limits_of_night
from drain.tries.record import record
from drain.workspace.context import RunContext
from fleet.home import Home
from gate.model.events import Try, Usage
from gate.model.roles import Refused
from gate.storage.journal import Journal
from gate.verbs import leases
from gate.verbs.tries import TryResult
from nightdesk.runtime import config

CALLS = [
    {"verb": "note", "id": "t0001", "text": "First note."},
    {"verb": "add", "drafts": [{"title": "An idea", "proposal": True}]},
    {"verb": "note", "id": "t0001", "text": "Second note."},
    {"verb": "escalate", "id": "t0001", "text": "Only you can say."},
]


class Killed(BaseException):
    pass


@pytest.fixture
def context(desk, repo, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
    desk.hire("true", "w")
    desk.configure(night={"budget_usd": 5})
    home = Home(desk.home)
    return RunContext(home, config.load(home))


@pytest.fixture
def claim(desk, context):
    id = desk.add()
    with context.gate.batch() as batch:
        return leases.claim(batch, id, leases.LeaseTerms("w", process="dead", allowance_usd=3))


@pytest.fixture
def killed_try(context, claim):
    folder = context.home.tries / "killed"
    outbox_path(folder).parent.mkdir(parents=True)
    outbox_path(folder).write_text("".join(json.dumps(call) + "\n" for call in CALLS))
    OutboxOwner("t0001", "w", claim.token, context.night, "site", "task", 3).save(folder)


def assert_each_call_was_made_once(desk):
    verbs = [event["verb"] for event in desk.events("entry") if event["actor"] == "child:w"]
    assert verbs == [call["verb"] for call in CALLS]
    assert desk.show("t0001")["why"] == "Only you can say."
    assert not list(desk.home.glob("work/outboxes/*"))


@pytest.mark.parametrize("step", ["commit", "finish"])
@pytest.mark.parametrize("line", range(len(CALLS)))
def test_a_replay_that_is_killed_goes_on_where_it_was(desk, context, killed_try, monkeypatch, step, line):
    real = getattr(Journal, step)
    turns = iter(range(len(CALLS)))

    def dying(*args):
        if next(turns) == line:
            raise Killed
        return real(*args)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Journal, step, dying)
        clear_leftovers(context)
    clear_leftovers(context)
    assert_each_call_was_made_once(desk)


def test_a_worker_that_ends_a_killed_nights_lease_replays_its_outbox_first(desk, context, killed_try):
    desk.run("inbox", "--as", "ann")
    assert_each_call_was_made_once(desk)
    assert limits_of_night(context).dollars_left() == 2


def test_a_killed_try_whose_entry_the_owner_took_is_charged_once(desk, context, killed_try):
    desk.run("release", "t0001")
    clear_leftovers(context)
    clear_leftovers(context)
    assert limits_of_night(context).dollars_left() == 2


@pytest.mark.parametrize("verb", [["release"], ["decide", "drop"]])
def test_a_try_that_the_owner_cut_short_counts_in_the_limits_the_stats_and_the_report(desk, context, claim, verb):
    desk.run(*verb, "t0001")
    usage = Usage(cost_usd=4, charged_usd=4)
    attempt = Try(night=context.night, worker="w", outcome="verified", child=True, branch="b", usage=usage)
    with pytest.raises(Refused):
        record(context, None, claim, TryResult(replace(attempt)))
    assert limits_of_night(context).dollars_left() == 1
    assert "4.00" in desk.run("stats").stdout
    desk.configure(night={"max_tries": 1})
    desk.add(title="another")
    desk.night()
    assert not [event for event in desk.events("entry") if event["verb"] == "try"]
    assert "$4.00" in desk.report()
