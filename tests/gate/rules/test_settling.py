from datetime import timedelta
from typing import get_args

import pytest

from gate.rules.rule import RuleReason
from tests.gate.rules.helpers import DROP, answer, listed, ruled, stuck, teach, write_rule

RULE = "format: 1\nclass: flaky\nreason: escalated\ndecision: drop\n"
GIVE_UP = 'nightdesk escalate "$NIGHTDESK_ENTRY" stuck'


def test_a_rule_settles_its_kind_in_the_night_that_it_arises_and_nothing_else(desk):
    teach(desk, "drop")
    desk.hire(GIVE_UP)
    case = desk.add("--class", "flaky")
    others = [desk.add("--class", "flaky", project="api"), desk.add("--class", "slow"), desk.add()]
    desk.night()
    assert desk.show(case)["state"] == "dropped"
    assert desk.events("decided")[-1]["actor"] == f"rule:{DROP}"
    assert [desk.show(id)["needs"] for id in others] == ["owner"] * 3
    assert (listed(desk, "active"), listed(desk, "offered")) == ([DROP], [])


def test_a_retry_rule_passes_on_the_note_and_asks_the_owner_after_its_limit(desk):
    for id in answer(desk, "retry", 3, "--note", "Restart it."):
        desk.run("decide", "drop", id)
    desk.run("rules", "accept", "flaky-escalated-retry.site")
    desk.hire(GIVE_UP)
    case = desk.add("--class", "flaky")
    for _ in range(4):
        desk.next_night()
    shown = desk.show(case)
    assert (ruled(desk), shown["needs"], len(shown["attempts"])) == ([case] * 2, "owner", 3)
    assert [note["text"] for note in shown["notes"]] == ["Restart it."] * 2


def test_a_snooze_rule_stops_hiding_an_entry_even_once_the_trace_has_forgotten(desk, monkeypatch):
    monkeypatch.setattr("gate.rules.decisions.NIGHTS", 1)
    write_rule(desk, RULE.replace("drop", "snooze") + "limit: 1\n")
    (case,) = stuck(desk)
    desk.night()
    desk.date += timedelta(days=8)
    desk.night()
    standings = [event["standing"] for event in desk.events("night_closed")]
    assert [[entry["id"] for entry in standing.get("decisions", [])] for standing in standings] == [[], [case]]


def test_reopening_suspends_a_rule_until_it_is_accepted_again(desk):
    teach(desk, "drop")
    (first,) = stuck(desk)
    desk.night()
    desk.run("reopen", first)
    desk.run("escalate", first, "again")
    (second,) = stuck(desk)
    desk.next_night()
    assert (ruled(desk), listed(desk, "suspended"), listed(desk, "active")) == ([first], [DROP], [])
    assert [event["change"] for event in desk.events("rule")] == ["accepted", "suspended"]
    desk.run("rules", "accept", DROP)
    desk.next_night()
    assert ruled(desk) == [first, second]


def test_another_answer_suspends_a_rule_only_within_its_scope(desk):
    teach(desk, "drop")
    answer(desk, "done", project="api")
    answer(desk, "drop")
    answer(desk, "done")
    desk.run("decide", "undo")
    assert listed(desk, "active") == [DROP]
    answer(desk, "done")
    assert listed(desk, "suspended") == [DROP]


@pytest.mark.parametrize(("rule", "then", "state"), [("retry", "drop", "suspended"), ("mine", "done", "active")])
def test_answering_an_entry_that_a_rule_settled(desk, rule, then, state):
    write_rule(desk, RULE.replace("drop", rule))
    (case,) = stuck(desk)
    desk.night()
    desk.run("decide", then, case)
    assert (ruled(desk), listed(desk, state)) == ([case], ["mine"])


def test_an_edited_rule_acts_as_edited_and_a_revoked_one_not_at_all(desk):
    path = teach(desk, "drop")
    path.write_text(path.read_text().replace("project: site\n", "").replace("decision: drop", "decision: done"))
    (case,) = stuck(desk, project="api")
    desk.night()
    assert desk.show(case)["state"] == "done"
    desk.run("rules", "revoke", DROP)
    stuck(desk)
    desk.next_night()
    assert (ruled(desk), listed(desk, "active"), listed(desk, "offered")) == ([case], [], [])


def test_rules_that_disagree_leave_it_to_the_owner_unless_one_is_the_projects_own(desk):
    write_rule(desk, RULE, "a")
    write_rule(desk, RULE.replace("drop", "done"), "b")
    write_rule(desk, RULE + "project: api\n", "c")
    stuck(desk)
    own = stuck(desk, project="api")
    desk.night()
    assert ruled(desk) == own


def test_a_rule_leaves_a_paused_project_alone_until_it_is_resumed(desk):
    write_rule(desk, RULE)
    resting, other = stuck(desk), stuck(desk, project="api")
    desk.run("pause", "site")
    desk.night()
    assert ruled(desk) == other
    desk.run("resume", "site")
    desk.next_night()
    assert ruled(desk) == other + resting


@pytest.mark.parametrize("project", ['"site"', "null"])
def test_a_rule_obeys_a_pause_that_is_made_during_the_night(desk, project):
    write_rule(desk, RULE)
    pause = f'{{"pauses": [{{"project": {project}, "since": "2020-01-01T00:00:00Z"}}]}}'
    desk.hire(f"{GIVE_UP}; echo '{pause}' > {desk.home}/pauses.json")
    case = desk.add("--class", "flaky")
    desk.night()
    assert (ruled(desk), desk.show(case)["reason"]) == ([], "escalated")


def test_there_can_be_a_rule_for_every_question(desk):
    reasons = get_args(RuleReason)
    for reason in reasons:
        write_rule(desk, RULE.replace("escalated", reason), reason)
    assert listed(desk, "active") == sorted(reasons)


def test_a_rule_of_a_newer_format_is_refused_by_name(desk):
    write_rule(desk, RULE.replace("format: 1", "format: 2") + "later: key\n")
    said = desk.run("rules").stderr
    assert "rules/mine.yaml:1" in said and "2 is newer than this release's 1; upgrade nightdesk" in said
    desk.run("rules", "accept", "mine", status=3)
    assert listed(desk, "active") == []


def test_a_file_saved_on_windows_is_the_same_rule(desk):
    write_rule(desk, RULE)
    clean = desk.json("rules")
    write_rule(desk, ("# mine\n" + RULE.replace("drop", "Drop ")).replace("\n", "\r\n").encode("utf-8-sig"))
    assert clean["active"]
    assert desk.json("rules") == clean


def test_a_broken_or_forbidden_rule_is_a_fault_and_settles_nothing(desk):
    files = {
        "no rule settles the class task": RULE.replace("flaky", "task"),
        "no rule settles the class risk": RULE.replace("flaky", "risk"),
        "a rule merges only reviews": RULE.replace("drop", "merge"),
        "needs `steps`": RULE.replace("drop", "approve"),
        "unknown key 'projcet'": RULE + "projcet: api\n",
        "upgrade nightdesk": RULE.replace("1", "2") + "later: key\n",
        "from 1 to 100": RULE + "limit: 0\n",
        "365d at most": RULE.replace("drop", "snooze") + "length: 99999d\n",
        "not valid YAML": RULE + "note: [\n",
    }
    paths = [write_rule(desk, text, f"r{number}") for number, text in enumerate(files.values())]
    for cls in ("flaky", "task", "risk"):
        stuck(desk, cls=cls)
    assert "rules/r0.yaml" in desk.night() + desk.report()
    faults = desk.events("night_closed")[-1]["standing"]["faults"]
    for path, fault, (cause, text) in zip(paths, faults, files.items(), strict=True):
        assert fault.startswith(f"rules/{path.name}")
        assert cause in fault
        assert path.read_text() == text
    assert ruled(desk) == []


def test_a_rules_class_may_be_typed_in_any_case(desk):
    write_rule(desk, RULE.replace("flaky", "Flaky"))
    (id,) = stuck(desk)
    desk.night()
    assert ruled(desk) == [id]


def test_a_rule_for_green_closes_nothing_that_was_once_red(desk, tmp_path):
    write_rule(desk, "format: 1\nclass: flaky\nreason: green\ndecision: done\n")
    desk.hire("true")
    outside = tmp_path / "outside"
    lucky = desk.add("--class", "flaky", "--weak-verify", verify=f"test -e {outside}")
    desk.night()
    outside.touch()
    never_red = desk.add("--class", "flaky", "--weak-verify", verify=f"test -e {outside}")
    desk.next_night()
    assert ruled(desk) == [never_red]
    assert (desk.show(lucky)["state"], desk.show(lucky)["reason"]) == ("pending", "green")
