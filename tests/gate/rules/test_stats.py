from datetime import timedelta

from gate.model.events import Stamp, Try, Usage, Written
from nightdesk.api import stats
from tests.gate.rules.helpers import answer, stuck, teach


def test_stats_tell_the_owners_questions_from_the_rules(desk):
    teach(desk, "drop")
    stuck(desk, 2)
    (slow,) = stuck(desk, cls="slow")
    answer(desk, "done", cls="slow")
    desk.run("decide", "undo")
    desk.next_night()
    desk.date += timedelta(days=2)
    desk.run("decide", "done", slow)
    rows = desk.json("stats")
    counts = [[row[key] for key in ("class", "filed", "closed", "needed_owner", "repeats", "by_rules")] for row in rows]
    assert counts == [["flaky", 5, 5, 3, 2, 2], ["slow", 2, 1, 2, 0, 0]]
    assert round(rows[1]["close_s"] / 86400) == 3
    assert desk.run("stats").stdout.splitlines()[1].split()[:6] == ["flaky", "5", "5", "3", "2", "2"]


def test_notional_and_unknown_costs_are_kept_apart():
    stamp = Stamp(id="a", version=2, project="site", title="t", cls="flaky", kind="task", state="pending")
    usages = [Usage(cost_usd=0.1), Usage(cost_usd=0.2), Usage(cost_usd=4, notional=True), Usage(charged_usd=1)]
    tries = [Try(night="2027-03-01", worker="w", outcome="fruitless", usage=usage) for usage in usages]
    tally = stats.Tally()
    for attempt in tries:
        tally.count(Written(verb="try", entry=stamp, attempt=attempt))
    (row,) = tally.by_class()
    assert (row.cost_usd, row.notional_usd, row.unpriced_tries) == (0.3, 4, 1)
