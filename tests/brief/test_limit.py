import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brief.render import note
from gate.model import events as ev
from tests.brief.nights import (
    LINKS,
    attempt,
    busy,
    chore_failed,
    closed,
    decided,
    delivered,
    links,
    night,
    opened,
    red,
    scanned,
    waiting,
    window,
    wrote,
)

# For each kind that needs the owner: the mark in its items' texts, and how the note counts the others.
KINDS = {
    "broken": ("main is broken", r"^- (\d+) more breaks?\b"),
    "chores": ("Ⓙ", r"(\d+) reports? from (?:a chore|chores)"),
    "flaws": ("Ⓚ", r"(\d+) unsafe packages?\b"),
    "reviews": ("Ⓐ", r"^- (\d+) (?:more |earlier )?reviews?\b"),
    "risks": ("Ⓑ", r"(\d+) new risks?\b"),
    "refusals": ("Ⓒ", r"(\d+) refusals?\b"),
    "outages": ("Ⓓ", r"(\d+) outages?\b"),
    "faults": ("Ⓔ", r"(\d+) faulty files?\b"),
    "untakeable": ("Ⓕ", r"(\d+) tasks? no worker can take"),
    "overdue": ("Ⓖ", r"(\d+) overdue tasks?\b"),
    "undelivered": ("Ⓗ", r"(\d+) undelivered notes?\b"),
    "suspended": ("Ⓘ", r"(\d+) suspended rules?\b"),
}
LIMITS = ["max_open_reviews", "max_tries", "budget_usd"]
USAGES = [ev.Usage(cost_usd=2), ev.Usage(cost_usd=2, notional=True), ev.Usage(charged_usd=2)]
NAMES = [*KINDS, "decisions", "cuts", "others"]


def assert_within_limit(text):
    spoken = re.sub(r"https?://\S+", "", text)
    assert len(spoken) <= 700
    assert len(spoken.split()) <= 130
    assert len(text.encode()) <= 4000


def crowded(counts, filler="", url=None, told=0):
    def texts(kind):
        mark = KINDS[kind][0] if kind in KINDS and kind != "broken" else ""
        return [f"{mark}{n}:{filler}" for n in range(counts[kind])]

    def entries(kind, **fields):
        return [waiting(f"{kind}{n}", project(n), text, days=n, **fields) for n, text in enumerate(texts(kind))]

    def project(n):
        return f"{n % 200}{filler}"

    standing = {kind: entries(kind) for kind in ("decisions", "untakeable", "overdue")}
    standing |= {
        "reviews": entries("reviews", url=url, published=True, flags=[filler] if told else []),
        "faults": texts("faults"),
    }
    risks = [ev.Sighting(cls="risk", file="f", line=1, subject=t, message=t, new=True) for t in texts("risks")]
    risks += [
        ev.Sighting(cls="advisory", file="f", line=1, subject=t, message=t, alarm="malware") for t in texts("flaws")
    ]
    events = [delivered(channel=f"{n}{filler}", error=text) for n, text in enumerate(texts("undelivered"))]
    events += [ev.RuleChanged(rule=text, change="suspended", what=text) for text in texts("suspended")]
    events += [event for text in texts("cuts") for event in (opened(late=True), closed(failure=text))]
    events += [opened(late=True, paused=texts("others")), scanned(filler, True, risks)]
    events += [ev.Refusal(verb="note", project=filler, reason=text) for text in texts("refusals")]
    events += [
        red(f"{n}{filler}", text, culprit="a" * 40, subject=text, entry="b") for n, text in enumerate(texts("broken"))
    ]
    events += [
        chore_failed(f"{text[:8]}", f"{n}{filler}", project=project(n)) for n, text in enumerate(texts("chores"))
    ]
    events += [ev.Outage(worker=filler, reason=text, cure=filler) for text in texts("outages")]
    for n, text in enumerate(texts("others")):
        events += [
            scanned(project(n), True),
            decided(f"d{n}", project=project(n), title=text),
            wrote("try", f"s{n}", filler, text, attempt=attempt("fruitless", usage=USAGES[n % 3]), fruitless=1),
            wrote("try", f"h{n}", filler, text, "done", attempt=attempt("verified")),
            wrote("merged", f"m{n}", filler, text, "done"),
            wrote("gone", f"g{n}", filler, text, "done"),
            ev.Skipped(project=filler, cls="dead-path", reason=text),
            ev.Reminded(project=project(n), text=text),
            ev.Skipped(project=filler, cls="advisory", reason=text, file=text),
            ev.Limited(limit=LIMITS[n % 3], left=n + 1, project=project(n)),
        ]
    previous = closed("2020-01-01", **{kind: items[:told] for kind, items in standing.items()})
    return window(*events, closed(snoozed=counts["others"], **standing), previous=previous, unreadable=counts["others"])


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    counts=st.fixed_dictionaries({name: st.sampled_from([0, 0, 1, 2, 5, 40, 100]) for name in NAMES}),
    piece=st.text(st.characters(exclude_characters=[mark for mark, _ in KINDS.values() if len(mark) == 1]), max_size=8)
    | st.sampled_from(["a ", "𠮷", "長い名前: ", "http://x/"]),
    repeats=st.sampled_from([1, 10, 100]),
    url=st.sampled_from([None, "https://forge.test/1", "https://forge.test/" + "é" * 400]),
    told=st.integers(0, 3),
    page=st.sampled_from([None, LINKS]),
)
def test_the_limit_holds_and_all_that_needs_the_owner_is_named_or_counted(counts, piece, repeats, url, told, page):
    assert_all_told(note(crowded(counts, piece * repeats, url, told), links=page), counts)


def assert_all_told(text, counts):
    assert_within_limit(text)
    text = text.split("\n\n")[1]  # Needs you
    for kind, (mark, pattern) in KINDS.items():
        assert text.count(mark) + sum(map(int, re.findall(pattern, text, re.MULTILINE))) == counts[kind], kind
    cuts = text.count("was cut short") + sum(map(int, re.findall(r"(\d+) runs? cut short", text)))
    assert cuts == counts["cuts"]
    decisions = text.count("- Decide:") + sum(map(int, re.findall(r"^- (\d+) (?:more )?decision", text, re.MULTILINE)))
    assert decisions == counts["decisions"]
    assert "nights were missed" in text
    if counts["broken"]:
        assert "main is broken" in text.partition("Needs you:\n")[2].splitlines()[0]


def test_all_is_counted_in_a_night_of_100_000_events_over_200_projects():
    counts = dict.fromkeys(NAMES, 1000) | {"others": 11_750}
    huge = crowded(counts, " 長い名前 اسم имя")
    assert len(huge.events) > 100_000
    assert_all_told(note(huge), counts)


@pytest.mark.parametrize("limit", [10, 50, 120, 160, 250, 400, 500, 600])
def test_a_small_channel_gets_a_note_within_its_limit_and_only_whole_links(limit):
    text = note(busy(), links=LINKS, limit=limit)
    assert 0 < len(text) <= limit
    assert set(re.findall(r"http\S*", text)) <= {
        *LINKS,
        *map(LINKS.entry, ["r0", "r1", "r3", "d1", "d2", "d3", "s1", "h1", "g1"]),
    }
    assert (LINKS.decide in text) == (limit >= 120)
    named = text.count("- Decide: ")
    assert re.search(rf"{3 - named} (more )?decisions?" if limit >= 120 else "7 things", text)


@pytest.mark.parametrize("limit", [20, 60, 160, 300, 500, 1000])
def test_a_broken_base_is_the_last_thing_to_be_cut(limit):
    text = note(window(red(entry="b"), *busy().events), links=LINKS, limit=limit)
    assert len(text) <= limit
    assert "api: main is broken" in text


def test_reviews_are_counted_only_when_no_other_has_room():
    standing = {"reviews": [links(f"e{n}", 2, f"project{n}", days=3) for n in range(100)]}
    text = note(night(previous=closed("2026-03-09", **standing), **standing), links=LINKS)
    named = [line for line in text.splitlines() if "/entries/" in line]
    assert f"- {100 - len(named)} more reviews, the oldest 3 days\n" in text
    with pytest.raises(AssertionError):
        assert_within_limit(f"{text}\n{named[0]}")


def test_good_news_and_long_reasons_give_way_to_reviews():
    reviews = [links(f"e{n}", 2, f"project{n}") for n in range(9)]
    outage = ev.Outage(project="api", reason="the forge does not answer, " * 5)
    done = [wrote("try", "h", state="done", attempt=attempt("verified")), wrote("gone", "g", state="done")]
    text = note(night(outage, *done, ev.Limited(limit="max_tries", left=4), reviews=reviews), links=LINKS)
    assert text.count("2 dead links repaired") == 9 and "the forge does not answer" in text


def test_the_text_of_flags_and_lesser_troubles_give_way_to_reviews():
    flags = ["it is unverified: no test shows that it does what was asked"]
    title = "Say in the README whether signers are safe between threads"
    reviews = [waiting(f"e{n}", f"project{n}", title, published=True, flags=flags) for n in range(6)]
    text = note(night(reviews=reviews, untakeable=[waiting("u", title=title * 2)]), links=LINKS)
    assert_within_limit(text)
    assert [n for n in range(6) if f"read it first {LINKS.entry(f'e{n}')}" not in text] == []
    assert text.count(", flagged") == 6 and "no worker can take" in text


def test_a_flag_is_told_before_a_second_task_that_has_no_worker():
    flagged = waiting("e", published=True, flags=["it is unverified"])
    text = note(night(reviews=[flagged], untakeable=[waiting(f"u{n}", title="x") for n in range(30)]), links=LINKS)
    assert "flagged (it is unverified)" in text and "tasks no worker can take" in text


def test_a_full_note_still_says_whose_lock_was_not_checked():
    skipped = ev.Skipped(project="api", file="uv.lock", cls="advisory", reason="why " * 30)
    reviews = [links(f"e{n}", 2, f"project{n}") for n in range(30)]
    assert "Not checked for flaws: 1 lock file in api.\n" in note(night(skipped, reviews=reviews))


@pytest.mark.parametrize(
    ("skips", "words"),
    [
        ([("docs", "old/a.md", "dead-path"), ("docs", "old/a.md", "dead-anchor")], "a.md in docs, for dead links"),
        ([("docs", "a.md", "dead-path"), ("api", "a.md", "risk")], "2 files in 2 projects, for dead links and more"),
        ([("docs", None, "risk")], "docs, for risks"),
    ],
)
def test_a_full_note_still_says_what_was_not_checked(skips, words):
    events = [ev.Skipped(project=project, file=file, cls=cls, reason="why " * 30) for project, file, cls in skips]
    reviews = [links(f"e{n}", 2, f"project{n}") for n in range(30)]
    assert f"Not checked: {words}.\n" in note(night(*events, reviews=reviews))


def test_a_full_night_is_not_called_quiet_for_want_of_room():
    stuck = wrote("try", "e1", attempt=attempt("fruitless"), fruitless=1)
    text = note(night(scanned("api"), stuck), limit=80)
    assert text == "Morning. 1 project looked at, and nothing needs you. See nightdesk brief"


def test_a_long_path_gives_way_to_the_cause():
    reasons = [f"/{'a folder/' * 3}{'deep/' * 60}repo{n}/.git: cause {n} of the failure" for n in range(4)]
    text = note(night(*[ev.Outage(project=f"p{n}", reason=reason) for n, reason in enumerate(reasons)]))
    assert all(f"/repo{n}/.git: cause {n} of the failure\n" in text for n in range(4))


def test_a_link_in_a_reason_is_whole_or_absent():
    url = "https://forge.test/" + "run/" * 30
    text = note(night(decisions=[waiting("d", title=f"see {url} for the failure", reason="ci")]))
    assert "Decide: site, see" in text
    assert re.findall(r"http\S*", text) in ([], [url])


def test_a_refusals_reason_stays_whole_in_a_crowded_note():
    reason = "e12 is a proposal, and a proposal is an idea that is never worked or escalated; " * 3 + "rank it"
    reviews = [links(f"e{n}", 2, f"project{n}") for n in range(50)]
    text = note(night(ev.Refusal(verb="escalate", reason=reason), reviews=reviews))
    assert_within_limit(text)
    assert reason in text
    assert f"- {50 - text.count('2 dead links repaired')} more reviews\n" in text


def test_an_outage_in_a_full_note_keeps_its_cause():
    reason = "the request for nightdesk/t0006-fix-the-upload could not be closed: cannot reach forge{}.test: no answer"
    text = note(night(*[ev.Outage(project=f"p{n}", reason=reason.format(n)) for n in range(20)]))
    assert "- p3: cannot reach forge3.test: no answer\n" in text
