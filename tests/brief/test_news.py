import pytest

from brief.render import note, report
from gate.model import events as ev
from tests.brief.nights import (
    LINKS,
    NIGHT,
    busy,
    closed,
    decided,
    delivered,
    links,
    night,
    opened,
    scanned,
    waiting,
    window,
    wrote,
)

QUIET = "A quiet night: 1 project looked at, and nothing needs you"


def test_links_stand_in_for_the_commands():
    assert note(busy(), links=LINKS).endswith(f"What waits: {LINKS.decide}\nFull report: {LINKS.report}")
    assert "nightdesk " not in note(busy(), links=LINKS)


def test_a_rules_answer_is_handled_once_and_the_owners_is_no_news():
    merged = night(decided("e1", "merge"), wrote("merged", "e1", state="done", actor="rule:r1"))
    assert "Handled: site, a task, merged by your rule.\n" in note(merged)
    assert "- site: a task (`e1`), merged by `rule:r1`" in report(merged)
    assert note(night(scanned("site"), decided("e1", actor="owner"))) == f"{QUIET}."
    assert note(night(scanned("site"), decided("e1"), ev.Undone(batch=1))) == f"{QUIET}."


def test_a_suspended_rule_needs_the_owner_until_it_is_revoked():
    suspended = ev.RuleChanged(rule="r1", change="suspended", what="you reopened what it dropped")
    assert "Needs you:\n- A standing rule is suspended: you reopened what it dropped → nightdesk rules\n" in note(
        night(suspended)
    )
    assert "suspended" not in note(night(suspended, ev.RuleChanged(rule="r1", change="revoked")))


def test_a_failed_delivery_is_told_unless_that_night_reached_that_channel_later():
    failed, tonight = delivered(error="connection refused"), [opened(), scanned("site"), closed()]
    others = [delivered(channel="mail"), delivered("2026-03-08")]
    told = "Needs you:\n- An earlier note did not reach ntfy: connection refused → nightdesk deliver --test\n"
    assert told in note(window(failed, failed, *others, *tonight))
    assert note(window(failed, delivered(), *tonight)) == f"{QUIET}."


@pytest.mark.parametrize("error", [None, "timed out"])
def test_deliveries_after_a_night_leave_its_note_as_it_was(error):
    run = [opened(), closed(decisions=[waiting("d1", days=1)])]
    before, after = delivered(error="refused"), [delivered(NIGHT, error=error), delivered(error=error)]
    assert note(window(before, *run, *after, *run)) == note(window(before, *run, *after)) == note(window(before, *run))


def test_what_was_left_alone_keeps_a_quiet_night_to_one_sentence():
    quiet = window(opened(late=True), scanned("site"), closed(snoozed=2))
    asides = "the run began late, so it only scanned and repaired; 2 decisions are snoozed"
    assert note(quiet) == f"{QUIET} ({asides})."
    assert "late" not in note(window(*quiet.events, opened(), closed()))


def test_a_night_with_a_paused_project_is_not_called_quiet():
    paused = window(opened(paused=["api"]), scanned("site"), closed())
    assert note(paused) == "Morning. 1 project looked at, and nothing needs you. Paused: api."


def test_a_holiday_is_told_and_its_nights_are_not_missed():
    assert "the desk is on holiday" in note(window(opened(holiday=True), closed()))
    back = [opened(excused=5), closed()]
    assert "- 1 night was missed → nightdesk doctor\n" in note(window(*back, *back, previous=closed("2026-03-03")))


def test_a_limit_is_told_by_what_it_means():
    reviews = [links(id, 1, branch=id) for id in "abc"]
    text = note(night(ev.Limited(limit="max_open_reviews", left=1, project="site"), reviews=reviews))
    assert "1 task was not tried: 3 reviews already wait in site.\n" in text


def test_errors_that_differ_only_by_the_projects_folder_are_one():
    outages = [ev.Outage(project=name, reason=f"/mnt/laptop/{name} is not there") for name in ("site", "api", "docs")]
    assert "- site and 2 others: /mnt/laptop/* is not there\n" in note(night(*outages))
    assert "- site: /mnt/laptop/site is not there\n" in note(night(outages[0]))
