"""Work that is handed in from a branch which started before today's base."""

import pytest

from tests.drain.contract.conftest import BUGGY, FIXED, RED_TEST

pytestmark = pytest.mark.slow


def branch(buggy, files):
    buggy.repo.git("switch", "-C", "work")
    buggy.repo.commit(files)
    buggy.repo.git("switch", "main")


def finish(buggy, id, status):
    token = buggy.desk.json("claim", id, "--as", "bot")["token"]
    return buggy.desk.run("finish", id, "--token", token, "--rev", "work", status=status)


def test_a_fix_that_is_older_than_its_test_is_verified(buggy):
    branch(buggy, {"upload.py": FIXED})
    id = buggy.task()
    finish(buggy, id, status=0)
    entry = buggy.desk.show(id)
    assert (entry["state"], entry["attempts"][-1]["flags"]) == ("review", [])


def test_work_that_meets_only_a_former_test_is_refused(buggy):
    buggy.repo.commit({"test_last.py": RED_TEST.replace("(5, 2), 3", "(5, 0), 0")})
    branch(buggy, {"upload.py": BUGGY.replace("return", "return limit and")})
    assert "2 != 3" in finish(buggy, buggy.task(), status=3).stderr
