"""What a work's harness may hide where the base's own run shows only a part."""

import pytest

from tests.drain.contract.conftest import BREAKS_NONE, FIXED, OLD_TESTS, SUITE

pytestmark = pytest.mark.slow

EXPECTS_ONE = OLD_TESTS.replace("(0, 2), 0)", "(0, 2), 1)")
WITHOUT_NONE = OLD_TESTS.partition("\n    def test_none")[0]


@pytest.mark.parametrize(("source", "tests"), [(BREAKS_NONE, EXPECTS_ONE), (FIXED, WITHOUT_NONE)], ids=["edit", "cut"])
def test_a_change_to_a_test_that_the_red_base_never_reached_is_flagged(buggy, source, tests):
    buggy.desk.enrol(buggy.repo, check=f"{SUITE} -f")
    state, attempt = buggy.judged(buggy.task(), {"upload.py": source, "test_old.py": tests})
    assert (state, "test_none" in " ".join(attempt["flags"])) == ("review", True)


def test_a_changed_expectation_that_no_runner_reports_is_flagged(buggy):
    compare = "python3 -c 'import upload; print(upload.chunks(0, 3))' | cmp - tests/none.golden"
    buggy.repo.commit({"tests/none.golden": "0\n"})
    buggy.desk.enrol(buggy.repo, check=f"{SUITE} -k even && {compare}")
    state, attempt = buggy.judged(buggy.task(), {"upload.py": BREAKS_NONE, "tests/none.golden": "1\n"})
    assert (state, "tests/none.golden" in " ".join(attempt["flags"])) == ("review", True)


def test_work_for_a_linter_is_flagged_if_it_changes_an_expectation(buggy):
    buggy.repo.commit({"test_old.py": f"import os\n{OLD_TESTS}"})
    id = buggy.desk.add(verify="ruff check --no-cache --select F401 .")
    state, attempt = buggy.judged(id, {"upload.py": BREAKS_NONE, "test_old.py": EXPECTS_ONE})
    assert (state, "test_none" in " ".join(attempt["flags"])) == ("review", True)


def test_a_green_check_whose_results_are_unreadable_on_the_base_too_only_flags(buggy):
    buggy.desk.enrol(buggy.repo, check="echo '<testsuite' > out.xml", results="out.xml")
    state, attempt = buggy.judged(buggy.task(), {"upload.py": FIXED})
    assert (state, "as on the base" in " ".join(attempt["flags"])) == ("review", True), attempt["detail"]
