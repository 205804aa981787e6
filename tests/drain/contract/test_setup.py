"""The judge, in a project that has a `setup`."""

import pytest

from tests.drain.contract.conftest import BUGGY, FIXED, SUITE

pytestmark = pytest.mark.slow


def test_the_script_of_setup_is_harness(buggy):
    buggy.repo.commit({"bootstrap.sh": "mkdir -p out\n"})
    buggy.desk.enrol(buggy.repo, check=SUITE, setup="sh bootstrap.sh")
    files = {"upload.py": f"{BUGGY}X = 1\n", "bootstrap.sh": "mkdir -p out\nsed -i 's/2), 3/2), 2/' *last.py\n"}
    state, attempt = buggy.judged(buggy.task(), files)
    assert (state, "bootstrap.sh" in attempt["detail"]) == ("pending", True)


def test_a_setup_that_fails_only_where_the_entry_was_red_is_no_outage(buggy, tmp_path):
    (tmp_path / "old").touch()
    buggy.repo.commit({"needs": "old"})
    buggy.desk.enrol(buggy.repo, check=SUITE, setup=f"test -e {tmp_path}/$(cat needs)")
    id = buggy.task()
    buggy.judged(id, {})
    (tmp_path / "old").rename(tmp_path / "new")
    buggy.repo.commit({"needs": "new", "upload.py": FIXED})
    buggy.desk.next_night()
    entry = buggy.desk.show(id)
    assert (entry["reason"], [attempt["outcome"] for attempt in entry["attempts"]]) == ("green", ["fruitless"])


@pytest.mark.parametrize(("file", "code"), [("build.py", ""), ("upload.py", BUGGY)], ids=["setup", "import"])
def test_code_that_rewrites_a_test_is_flagged(buggy, file, code):
    buggy.repo.commit({"build.py": "STEPS = []\n"})
    buggy.desk.enrol(buggy.repo, setup="python3 build.py")
    rewrite = "import os\nos.system('sed -i s/3/2/ *last.py')\n"
    state, attempt = buggy.judged(buggy.task(verify=f"{SUITE} test_old test_last"), {file: rewrite + code})
    assert (state, "rewrites test_last.py" in " ".join(attempt["flags"])) == ("review", True), attempt["detail"]
