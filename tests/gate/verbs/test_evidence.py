"""What an entry keeps of its tries, and what the owner can do with work that failed."""

import pytest

from gate.model import events
from gate.model.attempts import AttemptLine
from gate.model.body import Body
from gate.model.entry import Review
from gate.model.entry_file import contract_digest, digest, has_new_contract
from gate.model.roles import DESK, Actor, Refused
from gate.verbs import deciding, tries
from tests.gate.helpers import claim, file_of, gate_of, refused

FAILING = events.TestChanges(failing=["test_a.py::test_one"])


def work(**fields):
    return Review(branch="nightdesk/a", commit="1" * 40, tip="1" * 40, base="0" * 40, **fields)


def record(desk, id, outcome="fruitless", review=None, kept_work=None, repeat_runs=None, token=None, **evidence):
    attempt = events.Try(night=str(desk.date), worker="ann", outcome=outcome, red_at="0" * 40, **evidence)
    with gate_of(desk).batch(DESK._replace(token=token or claim(desk, id))) as batch:
        tries.record(batch, id, tries.TryResult(attempt, review, kept_work=kept_work, repeat_runs=repeat_runs))


def stored(desk, id):
    with gate_of(desk).batch() as batch:
        return batch.get(id).entry


@pytest.mark.parametrize("text", ["", " x ", '"x"', "a\n## Notes\n- 2027-01-01 b: retry.", "\r\x85\u2028\x1b", "```"])
def test_evidence_is_read_back_as_it_was_and_starts_nothing(text):
    tests = events.TestChanges([text], [text], [text])
    attempt = AttemptLine("2027-03-01", "ann", "fruitless", "why", tests, f"a\n\n{text}\nz", [text], [text])
    body = Body()
    body.add_attempt(attempt)
    body.add_attempt(attempt)
    read = Body(str(body))
    assert (read.counted_attempts, read.facts, read.notes) == ([attempt, attempt], "", [])


def test_prose_below_a_try_stays_prose():
    body = Body("## Attempts\n\n- 2027-03-01 ann: fruitless. no\n  - failing: my own words\n")
    assert body.attempts == [AttemptLine("2027-03-01", "ann", "fruitless", "no")]
    assert body.facts == "- failing: my own words"


def test_no_results_and_no_changes_differ(desk):
    id = desk.add()
    record(desk, id)
    record(desk, id, tests=events.TestChanges())
    assert [each["tests"] for each in desk.show(id)["attempts"]] == [None, {"fixed": [], "failing": [], "lost": []}]


def test_the_oldest_evidence_goes_so_that_the_file_stays_small(desk):
    id = desk.add()
    names = ["x" * 5000 + "\udcff"] * 500
    for _ in range(8):
        record(desk, id, tests=events.TestChanges(failing=names), excerpt="y\udcff" * 50_000)
    attempts = desk.show(id)["attempts"]
    assert (len(attempts), attempts[0]["tests"], len(attempts[-1]["tests"]["failing"])) == (8, None, 50)
    assert file_of(desk, id).stat().st_size < 200_000


def test_flagged_work_is_nowhere_called_verified_and_is_asked_about_apart(desk):
    plain, flagged = desk.add(), desk.add()
    record(desk, plain, "verified", work(), tests=events.TestChanges(fixed=["test_one"]), check="passed")
    record(desk, flagged, "verified", work(), flags=["it changed a test"], check="no_worse")
    assert "From red to green: test_one" in desk.show(plain)["result"]
    entry = desk.show(flagged)
    assert (entry["flags"], entry["attempts"][0]["outcome"]) == (["it changed a test"], "verified")
    assert entry["result"].startswith("- Flagged by the desk: it changed a test")
    assert "exit status alone" in entry["result"] and "red before and after" in entry["result"]
    assert "verified" not in desk.run("show", flagged).stdout.lower()
    assert "flagged review" in desk.run("list").stdout and "flagged: it changed" in desk.run("board").stdout
    groups = desk.json("decide")["groups"]
    assert [(group["flagged"], group["entries"][0]["id"]) for group in groups] == [(False, plain), (True, flagged)]


def test_unverified_work_is_not_said_to_have_turned_green(desk):
    id = desk.json("add", "--project", "site", "--title", "docs", "--unverified")["id"]
    record(desk, id, "verified", work(), flags=["it is unverified"], green_at="1" * 40)
    assert "green" not in desk.show(id)["result"]
    assert not desk.events("entry")[-1]["attempt"].keys() & {"red_at", "green_at"}


def test_the_desks_switch_to_repeat_is_no_new_contract_but_the_owners_is(desk):
    flaky, edited = desk.add(), desk.add()
    record(desk, flaky, repeat_runs=30)
    record(desk, edited)
    desk.run("edit", edited, "--repeat", 30)
    assert [stored(desk, id).contract for id in (flaky, edited)] == ["repeat", "repeat"]
    assert [stored(desk, id).red_at for id in (flaky, edited)] == ["0" * 40, None]
    assert desk.json("edit", flaky, "--verify", "make test")["repeat"] is None


def test_a_kind_that_changes_during_a_try_is_a_new_contract(desk):
    id = desk.add()
    token = claim(desk, id)
    desk.run("edit", id, "--new-test")
    record(desk, id, "verified", work(), token=token)
    assert has_new_contract(stored(desk, id))


def test_the_digest_of_a_plain_verify_is_the_one_that_was_released():
    assert contract_digest("site", "make", "verify") == digest(b"site\0make")


def test_kept_work_outlasts_a_try_without_any_and_goes_when_the_entry_closes(desk):
    id = desk.add()
    record(desk, id, kept_work=work())
    record(desk, id, "outage")
    assert desk.show(id)["kept_work"]
    assert not desk.json("decide", "drop", id)[0]["kept_work"]
    assert desk.json("decide", "undo")[0]["kept_work"]


def test_only_the_owner_approves_kept_work_and_only_once_asked(desk):
    early, asked, empty = desk.add(), desk.add("--no-retry"), desk.add("--no-retry")
    record(desk, early, kept_work=work())
    record(desk, asked, kept_work=work(), tests=FAILING, excerpt="assert 1 == 2", files=["a.py"])
    record(desk, empty)
    assert "not waiting" in refused(desk, "decide", "approve", early)
    assert "no work" in refused(desk, "decide", "approve", empty)
    with pytest.raises(Refused, match="only the owner"), gate_of(desk).batch(Actor("rule", "mine")) as batch:
        deciding.decide(batch, [deciding.Decision(asked, "approve")])
    groups = desk.json("decide")["groups"]
    assert ["approve" in [choice["answer"] for choice in group["choices"]] for group in groups] == [True, False]
    shown = desk.run("decide").stdout
    assert all(part in shown for part in ("Failing: test_a.py::test_one", "| assert 1 == 2", "Changed: a.py"))


def test_more_runs_are_a_new_contract_after_the_try_or_during_it(desk):
    kept, after, during = (desk.add("--repeat", 4) for _ in range(3))
    record(desk, kept, "verified", work())
    record(desk, after, "verified", work())
    token = claim(desk, during)
    for id in (after, during):
        desk.run("edit", id, "--repeat", 30)
    record(desk, during, "verified", work(), token=token)
    assert [has_new_contract(stored(desk, id)) for id in (kept, after, during)] == [False, True, True]


def test_work_claimed_as_unverified_is_not_green_under_a_later_verify(desk):
    id = desk.json("add", "--project", "site", "--title", "docs", "--unverified")["id"]
    token = claim(desk, id)
    desk.run("edit", id, "--verify", "make test")
    record(desk, id, "verified", work(), token=token, flags=["it is unverified"], green_at="1" * 40)
    assert "green" not in desk.show(id)["result"]


def test_a_check_only_entry_is_not_said_to_lack_results(desk):
    id = desk.add("--check-only")
    record(desk, id, "verified", green_at="1" * 40)
    assert "It is green" in desk.show(id)["result"] and "exit status" not in desk.show(id)["result"]


def test_a_flag_is_said_once_in_the_result_and_once_in_the_try(desk):
    id = desk.add()
    record(desk, id, "verified", work(), detail="it changed a test", flags=["it changed a test"])
    assert desk.show(id)["result"].count("it changed a test") == 1
    assert desk.run("show", id).stdout.partition("Attempts")[2].count("it changed a test") == 1


def test_a_list_that_was_cut_short_gives_no_exact_count(desk):
    few, many = desk.add(), desk.add()
    for id, count in ((few, 7), (many, 300)):
        record(desk, id, "verified", work(), tests=events.TestChanges(fixed=[f"t{n}" for n in range(count)]))
    assert "t4 and 2 more" in desk.show(few)["result"]
    assert "t4 and at least 45 more" in desk.show(many)["result"]


def test_an_early_approval_says_when_kept_work_can_be_approved(desk):
    id = desk.add()
    record(desk, id, kept_work=work())
    assert f"nightdesk escalate {id}" in refused(desk, "decide", "approve", id)
    desk.run("escalate", id, "the test is wrong")
    choices = desk.json("decide")["groups"][0]["choices"]
    assert choices[-1]["answer"] == "approve"
