"""Logs age by the nights in the trace, whatever the clock said."""

from datetime import timedelta

import pytest

from drain.workspace.context import RunContext
from fleet.home import Home
from gate.model.events import NightOpened, Try
from gate.model.roles import DESK
from gate.verbs import leases, tries
from nightdesk.api.logs import find_try
from nightdesk.night.housekeeping import clear_old_logs
from nightdesk.runtime import config
from tests.desk import FIRST_NIGHT


def name(day):
    return str(FIRST_NIGHT + timedelta(days=day))


def open_night(desk, monkeypatch, day):
    monkeypatch.setenv("NIGHTDESK_NOW", f"{name(day)}T04:15")
    home = Home(desk.home)
    context = RunContext(home, config.load(home))
    context.gate.record_events(NightOpened(night=context.night))
    (home.logs / context.night).mkdir(parents=True, exist_ok=True)
    return context


@pytest.mark.parametrize(
    ("days", "kept"),
    [
        ([0, 1, 2, 3, 4], [1, 2, 3, 4]),
        ([0, 2, 5], [2, 5]),
        ([0, 1, 4000, 2], [0, 1, 2, 4000]),
        ([0, 60, 61, 1], [0, 1, 60, 61]),
        ([0, -9000, 1], [-9000, 0, 1]),
        ([0, 4000, 1, 2, 3, 4, 5], [2, 3, 4, 5]),
        ([0, -9000, 1, 2, 3, 4], [1, 2, 3, 4]),
        ([0, 100, 101, 102, 103], [100, 101, 102, 103]),
    ],
)
def test_a_jump_of_the_clock_counts_as_one_day(desk, monkeypatch, days, kept):
    desk.configure(night={"keep_logs": "3d"})
    for day in days:
        clear_old_logs(open_night(desk, monkeypatch, day))
    assert sorted(path.name for path in (desk.home / "logs").iterdir()) == [name(day) for day in kept]


@pytest.mark.parametrize("days", [[0, 4000, 1], [0, 1, -9000]])
@pytest.mark.parametrize("is_last_recorded", [True, False])
def test_the_last_log_is_that_of_the_last_try(desk, repo, monkeypatch, days, is_last_recorded):
    id = desk.add()
    for day in days:
        context = open_night(desk, monkeypatch, day)
        log = f"logs/{context.night}/{id}.1.log"
        (desk.home / log).touch()
        with context.gate.batch() as batch:
            batch.actor = DESK._replace(token=leases.claim(batch, id, leases.LeaseTerms("w")).token)
            if is_last_recorded or day != days[-1]:
                tries.record(
                    batch, id, tries.TryResult(Try(night=context.night, worker="w", outcome="outage", log=log))
                )
    assert [find_try(context.home, id, number).night for number in (1, 2, None)] == [name(day) for day in days]
