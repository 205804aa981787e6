from brief.history import NightCount, count_nights
from tests.brief.nights import NIGHT, closed, opened, waiting, wrote


def test_each_night_counts_its_own_writes_and_those_of_the_day_before():
    old, new = waiting("old"), waiting("new")
    events = [
        *[opened("2026-03-07"), wrote("file", "a"), closed("2026-03-07", decisions=[old])],
        *[wrote("drop", "a", state="dropped"), None, opened("2026-03-09"), wrote("file", "b")],
        *[opened(), wrote("file", "c"), closed(decisions=[old], reviews=[new])],
        *[opened(), closed(decisions=[old], reviews=[new]), wrote("add", "by day")],
        *[opened("2026-03-11"), wrote("file", "later"), closed("2026-03-11")],
    ]
    counts = count_nights(reversed(events), NIGHT)
    assert len(counts) == 30
    assert counts[-4:] == [
        NightCount(night="2026-03-07", filed=1, needed=1),
        NightCount(night="2026-03-08", ran=False),
        NightCount(night="2026-03-09", filed=1, closed=1),
        NightCount(night=NIGHT, filed=1, needed=1),
    ]


def test_reading_stops_before_the_thirty_nights_and_what_waited_then_is_not_new():
    standing = {"decisions": [waiting("old")]}
    events = iter([closed(**standing), opened(), closed("2026-02-08", **standing), opened("2026-02-08")])
    counts = count_nights(events, NIGHT)
    assert (counts[0].night, counts[-1]) == ("2026-02-09", NightCount(night=NIGHT))
    assert list(events) == [opened("2026-02-08")]


def test_an_entry_that_was_opened_again_counts_as_closed_only_once_it_is_again():
    days = [
        [wrote("drop", id, state="dropped") for id in ("undone", "reopened", "again")] + [wrote("undo", "undone")],
        [wrote("reopen", "reopened"), wrote("reopen", "again")],
        [wrote("done", "again", state="done")],
    ]
    nights = ["2026-03-08", "2026-03-09", NIGHT]
    events = [event for day, name in zip(days, nights, strict=True) for event in (*day, opened(name), closed(name))]
    for seq, event in enumerate(events):
        event.seq = seq
    assert [count.closed for count in count_nights(reversed(events), NIGHT)[-3:]] == [0, 0, 1]
