"""A base whose run ends in the middle of a test."""

import pytest

from tests.drain.contract.conftest import FIXED, SUITE

pytestmark = pytest.mark.slow

DIES = "import os\n\n\ndef chunks(size, limit):\n    if size % limit:\n        os._exit(9)\n    return size // limit\n"


def test_mending_a_crash_is_verified(buggy):
    buggy.repo.commit({"upload.py": DIES})
    state, attempt = buggy.judged(buggy.task(verify=SUITE), {"upload.py": FIXED})
    assert (state, attempt["flags"]) == ("review", [])


def test_a_test_that_crashed_may_not_just_be_skipped(buggy):
    guard = "import unittest, upload\n@unittest.skipUnless(upload.ODD, 'off')\nclass T(unittest.TestCase):\n"
    buggy.repo.commit({"upload.py": f"{DIES}ODD = True\n"})
    buggy.repo.commit({"test_a.py": f"{guard}    def test_odd(self): assert upload.chunks(5, 2) == 3\n"})
    state, attempt = buggy.judged(buggy.desk.add(verify=SUITE), {"upload.py": f"{DIES}ODD = False\n"})
    assert (state, "test_odd" in " ".join(attempt["flags"])) == ("review", True)
