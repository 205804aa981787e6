import re

from hypothesis import given, settings
from hypothesis import strategies as st

from brief.compile import note
from gate import events as ev
from tests.brief.nights import attempt, closed, links, night, opened, scanned, waiting, window, wrote

# For each kind that needs the owner: the mark in its items' texts, and how the note counts the others.
KINDS = {
    "reviews": ("Ⓐ", r"^- (\d+) (?:more |earlier )?reviews?\b"),
    "risks": ("Ⓑ", r"(\d+) new risks?\b"),
    "refusals": ("Ⓒ", r"(\d+) refusals?\b"),
    "outages": ("Ⓓ", r"(\d+) outages?\b"),
    "faults": ("Ⓔ", r"(\d+) faulty files?\b"),
    "untakeable": ("Ⓕ", r"(\d+) tasks? no worker can take"),
    "overdue": ("Ⓖ", r"(\d+) overdue tasks?\b"),
}
NAMES = [*KINDS, "decisions", "cuts", "others"]


def assert_within_limit(text):
    spoken = re.sub(r"https?://\S+", "", text)
    assert len(spoken) <= 700
    assert len(spoken.split()) <= 130
    assert len(text.encode()) <= 4000


def crowded(counts, filler="", url=None, told=0):
    def texts(kind):
        mark = KINDS[kind][0] if kind in KINDS else ""
        return [f"{mark}{n}:{filler}" for n in range(counts[kind])]

    def entries(kind, **fields):
        return [waiting(f"{kind}{n}", filler, text, days=n, **fields) for n, text in enumerate(texts(kind))]

    standing = {kind: entries(kind) for kind in ("decisions", "untakeable", "overdue")}
    standing |= {"reviews": entries("reviews", url=url, published=True), "faults": texts("faults")}
    risks = [ev.Sighting(cls="risk", file="f", line=1, subject=t, message=t, new=True) for t in texts("risks")]
    events = [event for text in texts("cuts") for event in (opened(), closed(failure=text))]
    events += [opened(), scanned(filler, True, risks)]
    events += [ev.Refusal(verb="note", project=filler, reason=text) for text in texts("refusals")]
    events += [ev.Outage(worker=filler, reason=text) for text in texts("outages")]
    for n, text in enumerate(texts("others")):
        events += [
            scanned(text, True),
            wrote("try", f"s{n}", filler, text, attempt=attempt("fruitless"), fruitless=1),
            wrote("try", f"h{n}", filler, text, "done", attempt=attempt("verified")),
            wrote("merged", f"m{n}", filler, text, "done"),
            wrote("gone", f"g{n}", filler, text, "done"),
            ev.Skipped(project=filler, cls="dead-path", reason=text),
            ev.Limited(limit=f"limit{n % 3}", left=n + 1),
        ]
    previous = closed("2020-01-01", **{kind: items[:told] for kind, items in standing.items()})
    return window(*events, closed(**standing), previous=previous, unreadable=counts["others"])


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    counts=st.fixed_dictionaries({name: st.sampled_from([0, 0, 1, 2, 5, 40]) for name in NAMES}),
    piece=st.text(st.characters(exclude_characters=[mark for mark, _ in KINDS.values()]), max_size=8)
    | st.sampled_from(["a ", "𠮷", "http://x/"]),
    repeats=st.sampled_from([1, 10, 300]),
    url=st.sampled_from([None, "https://forge.test/1", "https://forge.test/" + "é" * 400]),
    told=st.integers(0, 3),
)
def test_the_limit_holds_and_all_that_needs_the_owner_is_named_or_counted(counts, piece, repeats, url, told):
    text = note(crowded(counts, piece * repeats, url, told))
    assert_within_limit(text)
    for kind, (mark, pattern) in KINDS.items():
        assert text.count(mark) + sum(map(int, re.findall(pattern, text, re.MULTILINE))) == counts[kind], kind
    cuts = text.count("was cut short") + sum(map(int, re.findall(r"(\d+) runs? cut short", text)))
    assert cuts == counts["cuts"]
    decisions = text.count("- Decide:") + sum(map(int, re.findall(r"^- (\d+) decision", text, re.MULTILINE)))
    assert decisions == counts["decisions"]
    assert "nights were missed" in text


def test_the_counts_alone_fit_with_a_thousand_of_everything():
    assert_within_limit(note(crowded(dict.fromkeys(NAMES, 1000), "a long name " * 20)))


def test_a_refusals_reason_stays_whole_in_a_crowded_note():
    reason = "e12 is a proposal, and a proposal is an idea that is never worked or escalated; " * 3 + "rank it"
    reviews = [links(f"e{n}", 2, f"project{n}") for n in range(50)]
    text = note(night(ev.Refusal(verb="escalate", reason=reason), reviews=reviews))
    assert_within_limit(text)
    assert reason in text
    assert f"- {50 - text.count('2 dead links repaired')} more reviews\n" in text
