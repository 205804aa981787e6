"""A verdict counts only when it is seen again and again. The tests here fail by a counter, in place of chance."""

import pytest

from drain.contract.luck import repeat_runs_for


@pytest.fixture
def weather(bench, tmp_path):
    """Makes the test script pass or fail by turns, as a string of + and - says. It passes for good on mended code."""
    counter = tmp_path / "counter"
    pattern = tmp_path / "pattern"
    script = (
        f"grep -q mended state && exit 0\necho >> {counter}\nturn=$(wc -l < {counter}); all=$(cat {pattern})\n"
        'test "$(echo $all | cut -c $(( (turn - 1) % ${#all} + 1 )))" = +\n'
    )
    bench.repo.commit({"test.sh": script, "state": "flaky\n"})
    bench.desk.enrol(bench.repo)

    def set_to(turns):
        counter.write_text("")
        pattern.write_text(turns)

    return set_to


@pytest.mark.parametrize("turns", ["-+", "+-", "---+++++" + "+-" * 40, "---++++-"])
def test_a_flaky_test_verifies_no_idle_change(bench, weather, turns):
    weather(turns)
    state, attempt = bench.judged(bench.desk.add(), {"notes": "tried\n"})
    assert (state, attempt["outcome"]) == ("pending", "fruitless")


def test_a_flaky_verify_becomes_a_repeat_that_a_real_mend_meets(bench, weather):
    weather("-+")
    id = bench.desk.add()
    state, attempt = bench.judged(id, {"state": "mended\n"})
    entry = bench.desk.show(id)
    assert (state, attempt["flags"], entry["contract"], entry["repeat"]) == ("review", [], "repeat", 20)
    bench.desk.run("decide", "merge", id)


@pytest.mark.parametrize(("passes", "state"), [(29, "pending"), (30, "review")])
def test_work_must_pass_every_one_of_its_runs(bench, weather, passes, state):
    weather("+-" + "+" * passes + "-")
    assert bench.judged(bench.desk.add("--repeat", "30"), {"notes": "tried\n"})[0] == state


def test_a_flaky_test_may_itself_be_mended_and_is_flagged(bench, weather):
    weather("-+")
    state, attempt = bench.judged(bench.desk.add("--repeat", "5"), {"test.sh": "grep -q flaky state\n"})
    assert (state, "test.sh" in attempt["flags"][0]) == ("review", True)


def test_green_on_the_commit_that_was_red_closes_nothing(bench, weather):
    weather("-")
    id = bench.desk.add()
    bench.judged(id, {})
    weather("+")
    bench.desk.next_night()
    entry = bench.desk.show(id)
    assert (entry["state"], entry["reason"], entry["contract"]) == ("pending", "green", "repeat")


def test_a_lucky_base_does_not_close_a_review_as_merged(bench, weather):
    weather("-")
    id = bench.desk.add()
    bench.judged(id, {"state": "mended\n"})
    bench.repo.commit({"unrelated": ""})
    weather("+")
    bench.desk.next_night()
    assert bench.desk.show(id)["state"] == "review"
    bench.desk.run("decide", "merge", id)
    assert (bench.repo.path / "state").read_text() == "mended\n"


def test_a_check_that_fails_once_by_chance_flags_a_repair_and_does_not_burn_it(bench, weather, renamed):
    weather("+-+")
    bench.desk.enrol(renamed, check="sh test.sh")
    bench.desk.night()
    (entry,) = bench.desk.entries()
    assert (entry["state"], "flaky" in bench.desk.show(entry["id"])["attempts"][0]["flags"][0]) == ("review", True)


@pytest.mark.parametrize(("failures", "runs", "wanted"), [(10, 20, 20), (1, 20, 80), (1, 1000, 400)])
def test_a_rarer_failure_needs_more_passes(failures, runs, wanted):
    assert repeat_runs_for(failures, runs) == wanted
