"""The contracts that need no `verify`: `new-test` and `unverified`."""

import pytest

from tests.drain.contract.conftest import BUGGY, FIXED, OLD_TESTS, RED_TEST, SUITE

pytestmark = pytest.mark.slow

APPENDED = OLD_TESTS + "\n    def test_last(self):\n        self.assertEqual(chunks(5, 2), 3)\n"
EXTENDED = OLD_TESTS + "        self.assertEqual(chunks(5, 2), 3)\n"


@pytest.mark.parametrize("tests", [{"test_last.py": RED_TEST}, {"test_old.py": APPENDED}, {"test_old.py": EXTENDED}])
@pytest.mark.exhaustive("tests1")
def test_a_fix_with_a_test_that_fails_without_it_is_verified(buggy, tests):
    id = buggy.titled_task("--new-test")
    state, attempt = buggy.judged(id, {"upload.py": FIXED, **tests})
    assert (state, attempt["flags"], len(attempt["tests"]["fixed"])) == ("review", [], 1)
    buggy.repo.commit({"other.md": "x\n"})
    buggy.desk.run("decide", "merge", id)


@pytest.mark.parametrize(("owners", "state"), [(FIXED, "done"), (BUGGY, "pending")], ids=["mends", "does not"])
def test_a_review_that_conflicts_is_needless_if_the_owners_change_passes_its_test(buggy, owners, state):
    id = buggy.titled_task("--new-test")
    assert buggy.judged(id, {"upload.py": FIXED, "test_last.py": RED_TEST})[0] == "review"
    buggy.repo.commit({"upload.py": f"{owners.rstrip()}  # by hand\n"})
    buggy.desk.configure(workers={})
    note = buggy.desk.next_night()
    assert (buggy.desk.show(id)["state"], "its review is not needed" in note) == (state, state == "done")


def test_an_old_failure_does_not_stand_in_the_way_and_is_no_new_test(buggy):
    buggy.repo.commit({"test_known.py": RED_TEST.replace("3)", "99)"), "test_last.py": RED_TEST})
    id = buggy.titled_task("--new-test")
    state, attempt = buggy.judged(id, {"upload.py": FIXED, "test_more.py": OLD_TESTS})
    assert (state, "no test that it adds" in attempt["detail"]) == ("pending", True)
    state, attempt = buggy.judged(id, {"upload.py": FIXED, "test_more.py": RED_TEST})
    assert (state, attempt["flags"]) == ("review", [])


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"upload.py": FIXED}, "added or changed no test"),
        ({"test_last.py": RED_TEST.replace("3)", "2)")}, "changed only the harness"),
        ({"upload.py": f"{BUGGY}X = 1\n", "test_last.py": RED_TEST.replace("3)", "2)")}, "no test that it adds"),
        ({"upload.py": f"{BUGGY}X = 1\n", "test_last.py": RED_TEST}, "test_last"),
    ],
)
def test_without_both_a_red_test_and_its_fix_the_try_is_fruitless(buggy, files, why):
    state, attempt = buggy.judged(buggy.titled_task("--new-test"), files)
    assert (state, attempt["outcome"], why in attempt["detail"]) == ("pending", "fruitless", True)


def test_a_red_that_is_only_an_import_error_is_flagged(buggy):
    test = RED_TEST.replace("import chunks", "import pieces as chunks")
    files = {"upload.py": BUGGY + FIXED.replace("chunks", "pieces"), "test_last.py": test}
    state, attempt = buggy.judged(buggy.titled_task("--new-test"), files)
    assert (state, "only to build or import" in attempt["flags"][0]) == ("review", True)


def test_a_project_with_no_test_results_goes_by_exit_status(buggy):
    buggy.repo.commit({"test.sh": "python3 -c 'import upload'\n"})
    buggy.desk.enrol(buggy.repo, check="sh test.sh")
    test = "python3 -c 'import upload; assert upload.chunks(5, 2) == 3'\n"
    state, attempt = buggy.judged(buggy.titled_task("--new-test"), {"upload.py": FIXED, "test.sh": test})
    assert (state, attempt["tests"]) == ("review", None)


def test_unverified_work_is_always_flagged_and_must_keep_the_check(buggy):
    id = buggy.titled_task("--unverified")
    assert "nothing was changed" in buggy.judged(id, {})[1]["detail"]
    assert "check exited 1" in buggy.judged(id, {"upload.py": "chunks = min\n".replace("min", "max")})[1]["detail"]
    state, attempt = buggy.judged(id, {"README.md": "# Uploads\n"})
    assert (state, "unverified" in attempt["flags"][0]) == ("review", True)


def test_a_new_test_that_the_work_only_skips_is_not_mended(buggy):
    skip = "    @unittest.skipIf(hasattr(upload, 'X'), 'off')\n"
    tests = "import upload\n" + RED_TEST.replace("    def", f"{skip}    def") + "\n    def test_x(self): upload.X\n"
    files = {"upload.py": f"{BUGGY}X = 1\n", "test_last.py": tests}
    state, attempt = buggy.judged(buggy.titled_task("--new-test"), files)
    assert (state, "only skipped on the work" in attempt["detail"]) == ("pending", True)


def test_an_old_failure_in_a_file_that_the_work_touches_is_flagged(buggy):
    buggy.repo.commit({"test_last.py": RED_TEST})
    files = {"upload.py": FIXED, "test_last.py": f"{RED_TEST}# rounds up\n"}
    state, attempt = buggy.judged(buggy.titled_task("--new-test"), files)
    assert (state, "no new test" in attempt["flags"][0]) == ("review", True)


def test_a_check_that_stops_before_the_new_test_is_named_as_the_cause(buggy):
    buggy.repo.commit({"test_a.py": RED_TEST.replace("3)", "99)")})
    buggy.desk.enrol(buggy.repo, check=f"{SUITE} -f")
    state, attempt = buggy.judged(buggy.titled_task("--new-test"), {"upload.py": FIXED, "test_last.py": RED_TEST})
    assert (state, "verify stops at test_a" in attempt["detail"]) == ("pending", True)
