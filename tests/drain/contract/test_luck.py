"""A verdict counts only when it is seen again and again. The tests here fail by a counter, in place of chance."""

import pytest

from drain.contract.luck import repeat_runs_for

pytestmark = pytest.mark.slow


@pytest.fixture
def weather(buggy, tmp_path):
    """Makes the test script pass or fail by turns, as a string of + and - says. It passes for good on mended code."""
    counter = tmp_path / "counter"
    pattern = tmp_path / "pattern"
    script = (
        f"grep -q mended state && exit 0\necho >> {counter}\nturn=$(wc -l < {counter}); all=$(cat {pattern})\n"
        'test "$(echo $all | cut -c $(( (turn - 1) % ${#all} + 1 )))" = +\n'
    )
    buggy.repo.commit({"test.sh": script, "state": "flaky\n"})
    buggy.desk.enrol(buggy.repo)

    def set_to(turns):
        counter.write_text("")
        pattern.write_text(turns)

    return set_to


@pytest.mark.parametrize("turns", ["-+", "+-", "---+++++" + "+-" * 40, "---++++-"])
def test_a_flaky_test_verifies_no_idle_change(buggy, weather, turns):
    weather(turns)
    state, attempt = buggy.judged(buggy.desk.add(), {"notes": "tried\n"})
    assert (state, attempt["outcome"]) == ("pending", "fruitless")


def test_a_flaky_verify_becomes_a_repeat_that_a_real_mend_meets(buggy, weather):
    weather("-+")
    id = buggy.desk.add()
    state, attempt = buggy.judged(id, {"state": "mended\n"})
    entry = buggy.desk.show(id)
    assert (state, attempt["flags"], entry["contract"], entry["repeat"]) == ("review", [], "repeat", 20)
    buggy.desk.run("decide", "merge", id)


@pytest.mark.parametrize(("passes", "state"), [(29, "pending"), (30, "review")])
def test_work_must_pass_every_one_of_its_runs(buggy, weather, passes, state):
    weather("+-" + "+" * passes + "-")
    assert buggy.judged(buggy.desk.add("--repeat", "30"), {"notes": "tried\n"})[0] == state


def test_a_flaky_test_may_itself_be_mended_and_is_flagged(buggy, weather):
    weather("-+")
    state, attempt = buggy.judged(buggy.desk.add("--repeat", "5"), {"test.sh": "grep -q flaky state\n"})
    assert (state, "test.sh" in attempt["flags"][0]) == ("review", True)


def test_green_on_the_commit_that_was_red_closes_nothing(buggy, weather):
    weather("-")
    id = buggy.desk.add()
    buggy.judged(id, {})
    weather("+")
    buggy.desk.next_night()
    entry = buggy.desk.show(id)
    assert (entry["state"], entry["reason"], entry["contract"]) == ("pending", "green", "repeat")


def test_a_lucky_base_does_not_close_a_review_as_merged(buggy, weather):
    weather("-")
    id = buggy.desk.add()
    buggy.judged(id, {"state": "mended\n"})
    buggy.repo.commit({"unrelated": ""})
    weather("+")
    buggy.desk.next_night()
    assert buggy.desk.show(id)["state"] == "review"
    buggy.desk.run("decide", "merge", id)
    assert (buggy.repo.path / "state").read_text() == "mended\n"


def test_a_check_that_fails_once_by_chance_flags_a_repair_and_does_not_burn_it(buggy, weather, renamed):
    weather("+-+")
    buggy.desk.enrol(renamed, check="sh test.sh")
    buggy.desk.night()
    (entry,) = buggy.desk.entries()
    assert (entry["state"], "flaky" in buggy.desk.show(entry["id"])["attempts"][0]["flags"][0]) == ("review", True)


@pytest.mark.parametrize(("failures", "runs", "wanted"), [(10, 20, 20), (1, 20, 80), (1, 1000, 400)])
def test_a_rarer_failure_needs_more_passes(failures, runs, wanted):
    assert repeat_runs_for(failures, runs) == wanted
