"""Where the lines of the note and the report lead, and how they read."""

import re

import pytest

from brief.lines import NoteLine, note_lines
from brief.render import html_report, note, report
from gate.model import events as ev
from tests.brief.nights import (
    LINKS,
    NIGHT,
    attempt,
    busy,
    chore_failed,
    closed,
    links,
    night,
    opened,
    red,
    scanned,
    waiting,
    window,
    wrote,
)

REQUEST = "https://forge.test/site/7"
CURE = "Mend the repository, or correct its `path` or `base` in the config."


@pytest.mark.parametrize(
    ("page", "url", "end"),
    [(LINKS, REQUEST, LINKS.entry("a")), (None, REQUEST, REQUEST), (None, None, "→ nightdesk show a")],
)
def test_a_review_is_named_and_linked_on_every_morning(page, url, end):
    standing = {"reviews": [links("a", 2, days=4, url=url)]}
    text = note(night(previous=closed("2026-03-09", **standing), **standing), links=page)
    assert f"- site: 2 dead links repaired, ready to merge, 4 days old {end}\n" in text


def test_a_review_with_a_question_is_not_called_ready_to_merge():
    failing = links("a", 1, reason="ci", why="CI fails on it")
    assert "ready to merge" not in note(night(reviews=[failing], decisions=[failing]))


def test_the_pages_lines_lead_to_their_entries_and_a_title_adds_no_link():
    lines = note_lines(busy())
    assert NoteLine("Still stuck: api, the flaky upload test, 2nd night.", "/entries/s1") in lines
    assert {"/entries/r0", "/entries/r1", "/entries/r3", "/entries/d3"} < {line.path for line in lines}
    assert lines[-1] == NoteLine("Full report", f"/reports/{NIGHT}")
    title = "see https://desk.test/entries/other"
    (line,) = [each for each in note_lines(night(overdue=[waiting("o", title=title)])) if title in each.text]
    assert line.path == "/entries/o"


@pytest.mark.parametrize("end", [[], [closed(failure="stopped by SIGTERM")]], ids=["killed", "stopped"])
def test_a_broken_base_comes_first_although_the_night_never_reached_its_watch(end):
    known = [ev.RedBase(project="api", branch="main", breaks=red(days=2).breaks)]
    for event in end:
        event.standing.red_bases = known
    cut = window(opened(), *end, previous=closed("2026-03-09", red_bases=known))
    assert "Needs you:\n- api: main is broken (2 days): test_add fails" in note(cut)
    green = ev.Watched(project="api", status="green")
    assert "broken" not in note(window(opened(), green, previous=cut.previous))


def test_each_decision_has_its_cause_also_on_later_mornings():
    account = "3 fruitless nights (night: it exited 0, and verify exited 1: test_a fails: 1 != 2)"
    old = waiting("d1", days=2, reason="fruitless", why=account)
    new = waiting("d2", reason="escalated", why="which licence?")
    text = note(night(decisions=[old, new], previous=closed("2026-03-09", decisions=[old])))
    assert "- Decide: site, a task (which licence?) → nightdesk show d2\n" in text
    assert "(tries brought no progress; test_a fails: 1 != 2), 2 days old → nightdesk show d1\n" in text


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ('  File "a.py", line 3\n    assert f(5) == 3, "lost"\nAssertionError: lost', "AssertionError: lost"),
        (
            "AssertionError: 119.0 != 120\n------\nRan 1 test in 0.0s\nFAILED (failures=1)",
            "AssertionError: 119.0 != 120",
        ),
        ("a_test.go:9: got 2, want 3\nFAIL\nmake: *** [Makefile:2: test] Error 1", "a_test.go:9: got 2, want 3"),
        ("one\n3 of 4", 'the output ends "3 of 4"'),
    ],
)
def test_a_stuck_line_gives_the_error_once(output, cause):
    failed = wrote("try", "e1", attempt=attempt("fruitless", excerpt=output), fruitless=1)
    assert f"1st night ({cause})." in note(night(failed))


def test_one_cause_is_told_once():
    output = "Resolving\nerror: no registry answers\n  (see the log)"
    chores = [chore_failed(name, f"`uv lock --{name}` exited 2", output) for name in ("relock", "sync")]
    assert "- api: the chores relock and sync failed: error: no registry answers\n" in note(night(*chores))
    assert "the chore relock failed: `uv lock` exited 2: error: no registry answers\n" in note(night(chores[0]))
    told = chore_failed("relock", "it needs uv", output)
    assert "the chore relock failed: it needs uv\n" in note(night(told))
    outages = [ev.Outage(project="api", reason=f"{step} exited 1: error: no registry answers") for step in "ab"]
    assert note(night(*outages, *chores)).count("no registry answers") == 1


def test_a_flag_is_cut_between_its_clauses():
    flag = "check was red before and after, which may hide a new fault: it exited 1: " + "a long line " * 20
    text = note(night(reviews=[links("a", 1, flags=[flag])]))
    assert "flagged (check was red before and after, which may hide a new fault: it exited 1), read it first" in text


def test_a_file_that_several_lenses_skip_is_one_place_with_its_reason():
    skips = [ev.Skipped(project="docs", cls=cls, reason="not UTF-8", file="a.md") for cls in ("dead-path", "risk")]
    assert "Not checked: docs: a.md, for dead links or risks: not UTF-8.\n" in note(night(*skips))


def test_work_to_pull_or_push_is_no_outage_and_ends_with_a_rerun():
    behind = ev.Reminded(project="api", text="main is 1 commit behind origin/main")
    for text in (note(night(behind)), report(night(behind)), html_report(night(behind), [])):
        assert "To pull or push" in text and "Needs you" not in text
    assert "behind" not in note(window(opened(), behind, closed(), opened(), closed()))


def test_an_outage_comes_with_its_cure():
    missing = night(ev.Outage(project="api", reason="the folder does not exist", cure=CURE))
    assert f"- api: the folder does not exist. {CURE}\n" in note(missing)
    assert CURE in report(missing)
    page = html_report(missing, [])
    assert "correct its <code>path</code>" in page and 'href="../board?project=api"' in page


def test_every_item_that_needs_the_owner_can_be_tapped_or_says_what_to_do():
    events = [red(entry="b"), ev.Outage(worker="night", reason="down"), chore_failed("tidy"), *busy().events]
    standing = {"untakeable": [waiting("u")], "overdue": [waiting("o")], "faults": ["e7.md: no title"]}
    for each in (window(*events), night(previous=closed("2026-03-01"), **standing)):
        items = re.findall(r'<li class="(?:ask|fault)">.*?</li>', html_report(each, []), re.DOTALL)
        assert len(items) >= 4
        assert [item for item in items if "<a " not in item and 'class="next"' not in item] == []
    linked = set(re.findall(r'href="\.\./entries/(\w+)"', html_report(window(*events), [])))
    assert linked == {"b", "r0", "r1", "r2", "r3", "d1", "d2", "d3", "s1", "h1", "g1", "mine"}


def test_a_report_line_names_no_class_where_words_belong():
    gap = ev.Sighting(cls="missing-contract", file=".", line=0, subject="local gate", message="it has no test command")
    seen = night(scanned("site", reported=[gap]))
    assert "local gate" not in report(seen) + html_report(seen, [])
