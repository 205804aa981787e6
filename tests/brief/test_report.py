import html
import re
import shlex

import pyromark
import pytest

from brief.history import NightCount
from brief.render import html_report, note, report
from gate.model import events as ev
from tests.brief.nights import attempt, busy, decided, delivered, links, night, opened, scanned, waiting, wrote

HOSTILE = [
    "{{ 7 * 7 }} {% raise %}",
    "<script>alert(1)</script> &amp; <!--",
    "[a](http://x.test) ![b](c) *d* _e_ __f__ ~~g~~ | snake_case",
    "`` ` `` \\ $(touch x) 'q\"",
    "# heading #",
    "1. item",
    "- item",
    "--force",
]


def everywhere(text):
    sighting = ev.Sighting(cls="risk", file=text, line=1, subject=text, message=text, new=True)
    entry = waiting(text, text, text, why=text, branch=text, url=text, holder=text, reason="escalated")
    return night(
        scanned(text, reported=[sighting]),
        wrote("try", "e1", text, text, attempt=attempt("fruitless", detail=text, log=text)),
        wrote("add", "e2", text, text, actor="owner"),
        ev.Refusal(actor=text, verb="note", reason=text, project=text, entry=text),
        ev.Outage(reason=text, project=text),
        ev.Skipped(project=text, cls=text, reason=text, file=text),
        ev.Recovered(what=text),
        ev.RuleChanged(rule=text, change="suspended", what=text),
        ev.Limited(limit=text, left=1, project=text),
        decided(text, actor=f"rule:{text}", project=text, title=text),
        delivered(channel=text, error=text),
        opened(paused=[text]),
        reviews=[entry],
        decisions=[entry],
        untakeable=[entry],
        overdue=[entry],
        faults=[text],
    )


def page(window):
    options = pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_MATH
    return pyromark.html(report(window), options=options)


@pytest.mark.parametrize(
    "line",
    [
        "Branch `nightdesk/repairs`, waiting since 2026-03-10.",
        "- dead links in r1.md (`r1`): 9 findings repaired. Red at `aaaaaaaaaaaa`. Green at `bbbbbbbbbbbb`."
        " **No `check` ran**: the project has none.",
        "To merge it: `nightdesk decide merge r1`",
        "<https://forge.test/api/7>",
        "> who still uses it?",
        "- Try again: `nightdesk decide retry d3`",
        "- `escalate` by child:night in api: a proposal is never escalated",
        "  - Log: `logs/s1.log`",
        "- 4 tasks: the night reached its limit of agent tries (`max_tries`)",
        "- Not checked in docs: old.md, for dead links: not UTF-8",
        "- site, `a.md:3`, `b.md`: may be generated (`doubtful-path:a.md`)",
        "- `add`, api: tidy the changelog (`mine`)",
    ],
)
def test_the_report_of_a_busy_night_has(line):
    assert line in report(busy()).splitlines()


HISTORY = [
    NightCount(night="2026-03-08", filed=8, needed=1),
    NightCount(night="2026-03-09", ran=False),
    NightCount(night="2026-03-10", filed=4, closed=2),
]


def test_the_report_draws_the_last_nights_as_text():
    chart = "```\nFiled      █ ▄ 12 in all\nClosed     · ▂ 2 in all\nNeeded you ▁ · 1 in all\n```"
    assert chart in report(busy(), history=HISTORY)


def test_the_page_stands_alone_and_tells_evidence_cost_and_history():
    text = html_report(busy(), HISTORY)
    assert re.findall(r"<script|<link|src=|url\(|@import", text) == []
    assert re.findall(r'href="(?!\.\./)(.*?)"', text) == ["https://forge.test/api/7"]
    assert "Red at <code>aaaaaaaaaaaa</code>" in text
    assert re.findall(r'height="([\d.]+)"><title>(.*?)<', text)[:2] == [
        ("40.0", "2026-03-08: 8"),
        ("20.0", "2026-03-10: 4"),
    ]
    paid = wrote("try", "e1", attempt=attempt("verified", usage=ev.Usage(cost_usd=0.5, tokens_in=9, tokens_out=2)))
    assert "Used 9 tokens in and 2 out: $0.50" in html_report(night(paid), [])


@pytest.mark.parametrize("text", [*HOSTILE, "javascript:alert(1)"])
def test_users_text_adds_no_markup_to_the_page(text):
    pages = [html_report(everywhere(each), []) for each in ("plain", text)]
    plain, hostile = (re.sub(r'(\.\./entries/|\.\./board\?project=)[\w%.~-]+"', '"', each) for each in pages)
    assert re.findall("<[^>]*>", hostile) == re.findall("<[^>]*>", plain)
    assert f"Decision in {text}<" in html.unescape(hostile)
    assert f"Paused: {text}." in html.unescape(hostile)


def test_a_quiet_report_has_no_empty_section():
    assert "##" not in report(night(scanned("site")))


def test_new_sightings_come_first():
    seen = [ev.Sighting(cls="over-budget", file=f, line=1, subject=f, message="big", new=f == "z") for f in "az"]
    assert report(night(scanned("site", reported=seen))).splitlines()[-4:-2] == [
        "- **New.** site, `z:1`: big (`over-budget:z`)",
        "- site, `a:1`: big (`over-budget:a`)",
    ]


@pytest.mark.parametrize("text", HOSTILE)
def test_users_text_adds_no_markup_to_the_report(text):
    plain, hostile = page(everywhere("plain")), page(everywhere(text))
    assert re.findall("<[^>]*>", hostile) == re.findall("<[^>]*>", plain)
    assert f"Decision in {text}: {text}<" in html.unescape(hostile)


@pytest.mark.parametrize("text", HOSTILE)
def test_a_printed_command_takes_the_id_as_one_argument(text):
    (command,) = re.findall("<code>(nightdesk decide retry .*)</code>", page(everywhere(text)))
    assert shlex.split(html.unescape(command))[3:] == (["--", text] if text.startswith("-") else [text])


@pytest.mark.parametrize("text", HOSTILE)
def test_users_text_stands_in_the_note_as_typed(text):
    assert f"- site: {text}\n" in note(night(ev.Outage(project="site", reason=text)))


def test_control_characters_reach_neither_note_nor_report():
    text = "red\x1b[31m\x1b]0;title\x07\r\nNeeds\u2028you:\x9b\u202e\udcff\x00end"
    assert "- red Needs you: end\n" in note(night(ev.Outage(reason=text)))
    for result in (note(everywhere(text)), report(everywhere(text)), html_report(everywhere(text), [])):
        assert result.replace("\n", "").isprintable()


@pytest.mark.parametrize("render", [report, lambda window: html_report(window, [])])
def test_kept_work_comes_with_the_commands_to_read_and_approve_it(render):
    decisions = [waiting("kept", reason="fruitless", kept_work=True), waiting("bare", reason="fruitless")]
    shown = render(night(decisions=decisions))
    assert "nightdesk diff kept" in shown and "nightdesk decide approve kept" in shown
    assert "diff bare" not in shown and "approve bare" not in shown


@pytest.mark.parametrize("render", [note, report, lambda window: html_report(window, [])])
def test_findings_of_an_agents_flagged_work_are_not_called_fixed(render):
    plain, flagged = (render(night(reviews=[links("a", 1, repaired=False, flags=flags)])) for flags in ([], ["why"]))
    assert "fixed by an agent" in plain
    assert "fixed by" not in flagged and "worked on by an agent" in flagged
