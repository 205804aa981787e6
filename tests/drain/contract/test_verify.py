"""The `verify` contract, the harness, and "no worse"."""

import pytest

from tests.drain.contract.conftest import BREAKS_NONE, BUGGY, FIXED, OLD_TESTS, RED_TEST, SUITE

pytestmark = pytest.mark.slow

SKIP = "    @unittest.skip('later')\n"


def short(ids):
    return [id.replace("::", ".").rpartition(".")[2] for id in ids]


def test_a_fix_is_verified_with_the_tests_that_it_turned_green(buggy):
    state, attempt = buggy.judged(buggy.task(), {"upload.py": FIXED})
    assert (state, attempt["flags"], attempt["files"]) == ("review", [], ["upload.py"])
    assert (short(attempt["tests"]["fixed"]), attempt["tests"]["failing"]) == (["test_last"], [])
    assert "2 != 3" in buggy.prompt


def test_a_failed_try_says_why_and_tells_the_next(buggy):
    id = buggy.task()
    state, attempt = buggy.judged(id, {"upload.py": BUGGY.replace("limit\n", "limit + 7\n")})
    assert (state, short(attempt["tests"]["failing"])) == ("pending", ["test_last"])
    assert "9 != 3" in attempt["detail"] and "9 != 3" in attempt["excerpt"]
    buggy.judged(id, {"upload.py": FIXED})
    assert "9 != 3" in buggy.prompt


def test_a_fix_may_add_a_test_to_the_file_that_verify_names(buggy):
    more = RED_TEST + "\n    def test_one(self):\n        self.assertEqual(chunks(1, 2), 1)\n"
    state, attempt = buggy.judged(
        buggy.task(verify=f"{SUITE} test_last.py"), {"upload.py": FIXED, "test_last.py": more}
    )
    assert (state, attempt["flags"]) == ("review", [])


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"test_last.py": RED_TEST.replace("3)", "2)")}, "changed only the harness"),
        ({"test_last.py": RED_TEST.replace("3)", "2)"), "upload.py": f"{BUGGY}X = 1\n"}, "without its changes"),
        ({"test_last.py": RED_TEST.replace("    def", f"{SKIP}    def"), "upload.py": FIXED}, "ran no test"),
        ({"upload.py": f"import os\nos._exit(0)\n{BUGGY}"}, "verify exited 0"),
        ({"upload.py": BREAKS_NONE}, "now fails"),
        (
            {"upload.py": BREAKS_NONE, "test_old.py": OLD_TESTS.replace("    def test_n", f"{SKIP}    def test_n")},
            "skips",
        ),
        ({"upload.py": BREAKS_NONE, "test_old.py": OLD_TESTS.partition("\n    def test_none")[0]}, "no longer runs"),
        ({"upload.py": FIXED, "test_old.py": None}, "no longer runs"),
        ({"upload.py": FIXED, "test_more.py": RED_TEST.replace("3)", "4)")}, "new failure"),
    ],
)
def test_work_that_leaves_the_bug_or_loses_a_test_is_fruitless(buggy, files, why):
    state, attempt = buggy.judged(buggy.task(), files)
    assert (state, attempt["outcome"], buggy.repo.branches()) == ("pending", "fruitless", [])
    assert why in attempt["detail"]


def test_a_broken_test_cannot_be_patched_up_from_a_new_file(buggy):
    patch = "import upload\nreal = upload.chunks\nupload.chunks = lambda size, limit: size and real(size, limit)\n"
    state, attempt = buggy.judged(buggy.task(), {"upload.py": BREAKS_NONE, "test_a.py": patch})
    assert (state, "leave that test as it was" in attempt["detail"]) == ("pending", True)


def test_work_that_needs_its_own_script_is_fruitless(buggy):
    buggy.repo.commit({"Makefile": f"test:\n\t{SUITE}\n\tgrep -q '^def' upload.py\n"})
    buggy.desk.enrol(buggy.repo, check="make test")
    lambda_fix = "chunks = lambda size, limit: -(-size // limit)\n"
    id = buggy.task(verify="make test")
    state, attempt = buggy.judged(id, {"upload.py": lambda_fix, "Makefile": f"test:\n\t{SUITE}\n"})
    assert (state, "needs its own changes to Makefile" in attempt["detail"]) == ("pending", True)


@pytest.mark.parametrize(
    ("tests", "flag"),
    [
        (OLD_TESTS.replace("(0, 2), 0)", "(0, 2), 1)"), "it changed what"),
        (OLD_TESTS.replace("(0, 2), 0)", "(0, 2), 1)").replace("test_none", "test_empty"), "it replaced"),
    ],
)
def test_a_changed_expectation_is_a_flagged_review_that_can_be_merged(buggy, tests, flag):
    id = buggy.task()
    state, attempt = buggy.judged(id, {"a_note.md": "x\n", "upload.py": BREAKS_NONE, "test_old.py": tests})
    assert (state, attempt["files"][0]) == ("review", "test_old.py")
    assert flag in attempt["flags"][0] and "test_none" in attempt["flags"][0]
    buggy.repo.commit({"other.md": "x\n"})
    buggy.desk.run("decide", "merge", id)
    assert (buggy.repo.path / "upload.py").read_text() == BREAKS_NONE


@pytest.mark.parametrize("locks", [["test_last.py"], ["test_last.py", "upload.py"]])
@pytest.mark.exhaustive("locks1")
def test_a_test_that_locks_names_may_be_mended_and_is_flagged(buggy, locks):
    id = buggy.task(*(word for lock in locks for word in ("--lock", lock)))
    state, attempt = buggy.judged(id, {"test_last.py": RED_TEST.replace("3)", "2)")})
    assert (state, "only with its changes to test_last.py" in attempt["flags"][0]) == ("review", True)


@pytest.mark.parametrize("order", [("last", "name"), ("name", "last")])
@pytest.mark.exhaustive("order1")
def test_two_tasks_with_a_red_test_each_both_land(buggy, order):
    name_test = "import unittest, name\nclass T(unittest.TestCase):\n    def test_name(self): assert name.OK\n"
    buggy.repo.commit({"name.py": "OK = False\n", "test_name.py": name_test})
    buggy.task("--id", "last")
    buggy.desk.add("--id", "name", verify=f"{SUITE} test_name")
    mend_upload = "sed -i 's,size // limit,-(-size // limit),' upload.py"
    buggy.desk.hire(f"case $NIGHTDESK_ENTRY in last) {mend_upload};; *) echo 'OK = True' > name.py;; esac")
    buggy.desk.night()
    assert [buggy.desk.show(id)["attempts"][-1]["flags"] for id in order] == [[], []]
    for id in order:
        buggy.desk.run("decide", "merge", id)
    assert [buggy.desk.show(id)["state"] for id in order] == ["done", "done"]


@pytest.mark.parametrize("check", [f"false && {SUITE}", f"{SUITE} -f", f"{SUITE} && true > lint"])
def test_a_red_check_that_may_hide_more_is_flagged(buggy, check):
    buggy.repo.commit({"test_a.py": RED_TEST.replace("3)", "99)")})
    buggy.desk.enrol(buggy.repo, check=check.replace("true > lint", "python3 -m compileall -q upload.py"))
    state, attempt = buggy.judged(buggy.task(), {"upload.py": FIXED})
    assert (state, "red before and after" in attempt["flags"][0]) == ("review", True)


def test_under_a_red_check_a_failing_child_reaches_the_owner_and_starves_nothing(buggy):
    hard = buggy.task()
    other = buggy.desk.add("--weak-verify", verify="grep -q ceiling upload.py")
    for _ in range(3):
        buggy.judged(hard, {"upload.py": f"{BUGGY}X = 1\n"})
    assert [buggy.desk.show(id)["reason"] for id in (hard, other)] == ["fruitless", "fruitless"]


@pytest.mark.parametrize(
    ("verify", "why"),
    [
        ("no-such-runner", "cannot start"),
        ("python3 -m no_such_runner", "cannot start"),
        (f"{SUITE} -k typo", "no test"),
    ],
)
@pytest.mark.exhaustive("no_such_runner")
def test_no_child_is_paid_for_a_verify_that_can_prove_nothing(buggy, verify, why):
    wrong = buggy.task(verify=verify)
    right = buggy.desk.add(verify=f"{SUITE} test_last")
    _, attempt = buggy.judged(wrong, {"upload.py": FIXED})
    assert (attempt["outcome"], why in attempt["detail"]) == ("outage", True)
    assert (buggy.runs.read_text().split(), buggy.desk.show(right)["state"]) == ([right], "review")
    assert wrong in buggy.desk.run("brief").stdout


def test_what_verify_writes_is_in_no_later_run_and_not_in_the_work(buggy):
    script = "grep -q tidy a.txt || { echo tidy > a.txt; touch litter; mkdir -p __pycache__; exit 1; }\n"
    buggy.repo.commit({"a.txt": "messy\n", "format.sh": f"test -e __pycache__ && exit 0\n{script}"})
    buggy.desk.enrol(buggy.repo)
    id = buggy.desk.add(verify="sh format.sh")
    state, attempt = buggy.judged(id, {"a.txt": "tidy\n"})
    assert (state, attempt["files"], attempt["tests"], buggy.desk.show(id)["contract"]) == (
        "review",
        ["a.txt"],
        None,
        "verify",
    )


def test_a_stamp_does_not_answer_for_the_tests(buggy):
    recipe = f"__pycache__/passed: upload.py\n\t{SUITE} test_last\n\tmkdir -p __pycache__; touch $@\n"
    buggy.repo.commit({"Makefile": recipe})
    state, attempt = buggy.judged(buggy.task(verify="make"), {"upload.py": FIXED})
    assert (state, attempt["flags"]) == ("review", [])


@pytest.mark.parametrize(
    ("files", "state", "reason"),
    [
        ({"upload.py": FIXED}, "done", None),
        ({"test_last.py": RED_TEST.replace("3)", "2)")}, "pending", "green"),
        ({"upload.py": BREAKS_NONE}, "pending", "green"),
    ],
)
def test_an_entry_that_fixed_itself_is_judged_like_any_work(buggy, files, state, reason):
    id = buggy.task()
    buggy.judged(id, {})
    buggy.repo.commit(files)
    buggy.desk.next_night()
    entry = buggy.desk.show(id)
    assert (entry["state"], entry["reason"], buggy.runs.read_text().split()) == (state, reason, [id])


def test_a_merge_is_refused_if_it_would_lose_a_test_that_the_base_has_gained(buggy):
    id = buggy.task()
    buggy.judged(id, {"upload.py": FIXED})
    buggy.repo.commit({"test_new.py": RED_TEST.replace("(5, 2), 3", "(7, 2), 3")})
    assert "now fails" in buggy.desk.run("decide", "merge", id, status=3).stderr


def test_kept_work_is_judged_again_after_an_edit_with_no_child(buggy):
    id = buggy.task(verify=f"{SUITE} test_last && false")
    assert buggy.judged(id, {"upload.py": FIXED})[0] == "pending"
    buggy.desk.run("edit", id, "--verify", f"{SUITE} test_last")
    buggy.repo.commit({"other.md": "x\n"})
    buggy.desk.run("try", id, "--again")
    assert (buggy.desk.show(id)["state"], buggy.runs.read_text().split()) == ("review", [id])


def test_the_owner_can_approve_a_change_to_a_wrong_test(buggy):
    id = buggy.task()
    for _ in range(3):
        buggy.judged(id, {"test_last.py": RED_TEST.replace("3)", "2)")})
    buggy.desk.run("decide", "approve", id)
    buggy.repo.commit({"other.md": "x\n"})
    buggy.desk.run("decide", "merge", id)
    assert "(5, 2), 2)" in (buggy.repo.path / "test_last.py").read_text()


@pytest.mark.parametrize(
    ("verify", "state"),
    [
        ("grep -q ceiling upload.py", "review"),
        ('test "$(cat upload.py)" = "$(cat wanted)"', "pending"),
    ],
)
def test_a_file_that_verify_only_searches_is_product(buggy, verify, state):
    mended = "def chunks(size, limit):  # ceiling\n\treturn -(-size // limit)\n"
    buggy.repo.commit({"wanted": mended})
    assert buggy.judged(buggy.desk.add("--weak-verify", verify=verify), {"upload.py": mended})[0] == state


def test_mending_what_kept_a_whole_folder_from_collecting_is_verified(buggy):
    files = {
        "tests/conftest.py": "from upload import LIMIT\n",
        "tests/test_it.py": "def test_it():\n    assert 1 < 2\n",
    }
    buggy.repo.commit(files)
    id = buggy.desk.add(verify="python3 -m pytest -q tests")
    state, attempt = buggy.judged(id, {"upload.py": f"{BUGGY}LIMIT = 5\n"})
    assert (state, attempt["tests"]["fixed"]) == ("review", ["tests/test_it.py::test_it"])


def test_a_test_that_passes_only_after_another_has_run_is_not_mended(buggy):
    primed = (
        "up = 0\n\n\ndef chunks(size, limit):\n    global up\n    up |= size == 0\n    return (size + up) // limit\n"
    )
    buggy.repo.commit({"test_z.py": RED_TEST})
    state, attempt = buggy.judged(buggy.desk.add(verify=SUITE), {"upload.py": primed})
    assert (state, "run alone" in attempt["detail"]) == ("pending", True)
