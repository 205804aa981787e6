import socket
from datetime import UTC, datetime, timedelta

import pytest

from tests.drain.child.agents.model import Refuse, Say, Shell
from tests.drain.child.agents.rig import KEY

pytestmark = pytest.mark.slow


def outage(rig):
    """The night's one outage, which cost the entry nothing."""
    [event] = rig.desk.events("outage")
    assert (event["worker"], rig.outcomes()) == ("night", ["outage"])
    assert not any(entry["fruitless"] for entry in rig.desk.entries())
    return event["reason"]


def test_a_refused_key_stops_the_worker_for_the_night(rig, desk):
    desk.add(title="another task")
    rig.model.script = [Refuse(401, {"type": "authentication_error", "message": f"Bad API key {KEY}"})]
    rig.hire()
    assert "Needs you" in rig.night()
    assert "API key" in outage(rig) and KEY not in outage(rig)
    assert "log in, or name a valid API key" in desk.events("outage")[0]["cure"]


def test_a_quota_stops_the_worker_when_its_reset_is_far(rig, desk):
    now = datetime.now(UTC)
    desk.configure(night={"wait_for_quota": "1h"})
    rig.log_in()
    rig.model.script = [rig.quota(now + timedelta(days=2))]
    rig.hire(key=False)
    rig.night(NIGHTDESK_NOW=now.isoformat())
    assert "hit your" in outage(rig)


@pytest.mark.exhaustive("codex")
def test_the_night_waits_for_a_near_reset_and_goes_on(rig, desk):
    desk.configure(night={"wait_for_quota": "1h"})
    rig.log_in()
    # Codex names a reset by its minute, so the desk's clock starts just before one ends.
    # Claude Code leaves out a reset that is past by the real clock, so it is one of a later minute.
    reset = (datetime.now(UTC) + timedelta(minutes=2)).replace(second=59)
    rig.model.script = [rig.quota(reset), Shell("echo 42 > answer"), Say("Done.")]
    rig.hire(key=False)
    rig.night(NIGHTDESK_NOW=reset.replace(second=56).isoformat())
    assert (rig.outcomes(), desk.events("outage")) == (["outage", "verified"], [])
    resumed = [event["at"] for event in desk.events() if event.get("attempt")][-1]
    assert datetime.fromisoformat(resumed) >= reset.replace(microsecond=0)


def test_a_bad_flag_is_named(rig):
    rig.hire(args=["--no-such-flag"])
    rig.night()
    assert "--no-such-flag" in outage(rig)


@pytest.mark.parametrize(("status", "kind"), [(404, "not_found_error"), (529, "overloaded_error")])
def test_an_unknown_model_or_an_overload_is_an_outage(rig, status, kind):
    rig.model.script = [Refuse(status, {"type": kind, "message": "model: mistyped"})]
    rig.hire(model="mistyped")
    rig.night()
    assert "mistyped" in outage(rig)


def test_an_unreachable_api_is_an_outage_without_a_long_wait(rig):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        rig.url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        rig.hire(timeout="30s")
        rig.night()
    assert "onnection" in outage(rig)
    assert "it exited 1" in rig.log()


def test_a_named_key_that_is_not_set_does_not_fall_back_on_the_subscription(claude):
    claude.log_in()
    claude.hire()
    claude.night(ANTHROPIC_API_KEY="")
    assert ("ANTHROPIC_API_KEY, which is not set" in outage(claude), claude.model.requests) == (True, [])
