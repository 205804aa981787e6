import msgspec

from brief.facts import collect_facts
from brief.model import Facts
from brief.render import note
from gate.model import events as ev
from tests.brief.nights import (
    LINKS,
    NIGHT,
    attempt,
    busy,
    closed,
    links,
    night,
    opened,
    scanned,
    waiting,
    window,
    wrote,
)

QUIET = "A quiet night: 1 project looked at, and nothing needs you."


def test_a_quiet_night_is_one_sentence():
    assert note(night(scanned("site"), previous=closed("2026-03-09"))) == QUIET


def test_a_busy_night_has_all_four_headings():
    assert note(busy(), links=LINKS).replace(LINKS.decide[-39:], "").splitlines() == [
        "Morning. 3 projects looked at, 2 with new commits; 3 reviews are ready.",
        "",
        "Needs you:",
        "- site: 12 dead links repaired, ready to merge https://desk.test/entries/r1",
        "- api: raise urllib3, ready to merge https://desk.test/entries/r3",
        "- docs: 1 dead link repaired, ready to merge, 3 days old https://desk.test/entries/r0",
        "- Decide: api, drop Python 3.9 (who still uses it?) https://desk.test/entries/d3",
        "- Decide: site, a task (tries brought no progress), 9 days old https://desk.test/entries/d1",
        "- Decide: site, a task (its contract passes, but that proves nothing), 2 days old https://desk.test/entries/d2",
        "- api: a request to escalate was refused: a proposal is never escalated",
        "",
        "Not checked: old.md in docs, for dead links.",
        "Still stuck: api, the flaky upload test, 2nd night. https://desk.test/entries/s1",
        "Handled: 1 task.",
        "Fixed itself: 1 thing.",
        "",
        "Limits left 4 tasks untried.",
        "",
        "What waits: https://desk.test/",
        "Full report: https://desk.test/reports/2026-03-10",
    ]


def test_a_broken_night_names_each_cause_once():
    broken = window(
        opened(),
        *[ev.Outage(project=name, reason="the forge does not answer") for name in ("site", "api", "docs")],
        *[ev.Outage(worker="night", reason="not logged in")] * 2,
        closed(failure="config.yaml:4: unknown key 'chek'", faults=["e7.md: no title"]),
        previous=closed("2026-03-07"),
        unreadable=2,
    )
    assert note(broken).splitlines() == [
        "Morning. No project looked at.",
        "",
        "Needs you:",
        "- The night was cut short: config.yaml:4: unknown key 'chek'",
        "- 2 nights were missed → nightdesk doctor",
        "- site and 2 others: the forge does not answer",
        "- worker night: not logged in (twice)",
        "- e7.md: no title",
        "",
        "2 lines of the trace could not be read.",
        "",
        "Full report: nightdesk brief --report",
    ]


def test_a_trace_without_its_closing_event_still_tells_what_waits():
    verified = attempt("verified", branch="nightdesk/e1")
    cut = window(
        opened(),
        scanned("api"),
        wrote("try", "e1", title="speed up the import", state="review", attempt=verified),
        previous=closed("2026-03-09", decisions=[waiting("d1", title="pick a licence", days=4, reason="approval")]),
    )
    assert note(cut).splitlines() == [
        "Morning. 1 project looked at.",
        "",
        "Needs you:",
        "- The night was cut short",
        "- api: speed up the import, branch not delivered yet → nightdesk show e1",
        "- Decide: site, pick a licence (needs your approval), 4 days old → nightdesk show d1",
        "",
        "What waits: nightdesk decide",
        "Full report: nightdesk brief --report",
    ]


def test_a_rerun_counts_everything_once_and_forgets_what_it_mended():
    twice = [
        scanned("api", True),
        wrote("try", "e1", attempt=attempt("fruitless"), fruitless=1),
        ev.Outage(project="docs", reason="no commits yet"),
        ev.Skipped(project="api", cls="dead-path", reason="not UTF-8"),
    ]
    rerun = window(
        opened(),
        *twice,
        ev.Outage(project="site", reason="no such folder"),
        ev.Limited(limit="max_tries", left=1),
        opened(),
        wrote("reap", "e2", title="port the tests"),
        scanned("site"),
        *twice,
        closed(),
    )
    assert note(rerun).splitlines() == [
        "Morning. 2 projects looked at, 1 with new commits.",
        "",
        "Needs you:",
        "- The night was cut short, then finished by a rerun",
        "- docs: no commits yet",
        "",
        "Not checked: api: the project, for dead links: not UTF-8.",
        "Still stuck: api, a task, 1st night. → nightdesk show e1",
        "Fixed itself: api, port the tests, taken back from a stopped worker.",
        "",
        "Full report: nightdesk brief --report",
    ]


def test_an_outage_after_the_scan_stands():
    outage = ev.Outage(project="site", reason="setup fails")
    assert "- site: setup fails\n" in note(
        window(opened(), outage, closed(), opened(), scanned("site"), outage, closed())
    )


def test_a_night_that_never_closed_is_cut_short_and_not_missed():
    text = note(window(opened("2026-03-09"), opened(), closed(), previous=closed("2026-03-08")))
    assert "- The night of 2026-03-09 was cut short\n" in text
    assert "missed" not in text


def test_what_was_told_before_is_named_again():
    standing = {
        "reviews": [links("a", 2, days=1), links("b", 1, "api", days=5)],
        "untakeable": [waiting("u", title="port to Rust")],
        "overdue": [waiting("o", title="rewrite the parser", days=8)],
        "faults": ["e7.md: no title"],
    }
    assert note(night(previous=closed("2026-03-09", **standing), **standing)).splitlines()[3:8] == [
        "- api: 1 dead link repaired, ready to merge, 5 days old → nightdesk show b",
        "- site: 2 dead links repaired, ready to merge, 1 day old → nightdesk show a",
        "- e7.md: no title",
        '- site: no worker can take "port to Rust" → nightdesk show u',
        '- site: "rewrite the parser" has been in progress for 8 days → nightdesk show o',
    ]


def test_a_stale_write_is_news_unless_its_actor_then_made_it():
    stale = ev.Refusal(actor="worker:a", verb="note", entry="e1", reason="version 1 is stale", stale=True)
    assert note(night(scanned("api"), stale, wrote("note", "e1", actor="worker:a"))) == QUIET
    assert "version 1 is stale" in note(night(stale, wrote("note", "e1", actor="worker:b")))
    assert "version 1 is stale" in note(night(wrote("note", "e1", actor="worker:a"), stale))


def test_the_owners_own_writes_are_no_news():
    writes = [wrote("add", "a", actor="owner"), wrote("merged", "b", state="done", actor="owner")]
    assert note(window(*writes, opened(), scanned("api"), closed())) == QUIET


def test_entries_merged_on_one_branch_are_one_review():
    previous = closed("2026-03-09", reviews=[links("a", 1), links("b", 1)])
    merged = [wrote("merged", id, "site", state="done") for id in "ab"]
    assert "Handled: 1 review merged.\n" in note(night(*merged, previous=previous))


def test_a_failed_repair_is_stuck_without_a_count_until_a_child_succeeds():
    failed = wrote("try", "e1", attempt=attempt("fruitless", child=False))
    assert "Still stuck: api, a task, the repair failed. → nightdesk show e1\n" in note(night(failed))
    assert "stuck" not in note(night(failed, wrote("try", "e1", state="review", attempt=attempt("verified"))))


def test_the_third_fruitless_night_is_a_decision_and_not_stuck():
    third = wrote("try", "e1", attempt=attempt("fruitless"), fruitless=3)
    text = note(night(third, decisions=[waiting("e1", "api", reason="fruitless")]))
    assert "- Decide: api, a task (tries brought no progress) → nightdesk show e1\n" in text
    assert "stuck" not in text


def test_a_risk_needs_the_owner_only_on_the_night_it_is_new():
    def scan(new):
        risk = ev.Sighting(cls="risk", file="ci.yml", line=1, subject="x", message="runs fork code", new=new)
        return scanned("site", reported=[risk])

    assert "- site: new risk: runs fork code (ci.yml)\n" in note(
        window(opened(), scan(True), closed(), opened(), scan(False), closed())
    )
    assert note(night(scan(False))) == QUIET


def test_facts_survive_json():
    known = collect_facts(busy())
    assert known.night == NIGHT
    assert msgspec.json.decode(msgspec.json.encode(known), type=Facts) == known


def test_work_that_failed_with_no_test_or_output_is_stuck_with_its_reason():
    failed = attempt("fruitless", detail="it changed only the harness", files=["conftest.py"])
    assert "1st night (it changed only the harness)." in note(night(wrote("try", "e1", attempt=failed, fruitless=1)))
