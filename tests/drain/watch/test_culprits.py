"""Which commit is blamed, in histories of every shape. Where the runs cannot tell, none is."""

import pytest

from tests.drain.watch.project import UNBUILT, Project

pytestmark = pytest.mark.slow

BREAK = {"add.txt": "no"}


def past_commits_that_do_not_build(site):
    culprit = site.commit(BREAK)
    site.commit({"lint.sh": UNBUILT})
    site.pad(2)
    site.commit({"lint.sh": ""})
    return culprit


def among_commits_that_do_not_build(site):
    site.commit({"lint.sh": UNBUILT})
    site.commit(BREAK)
    site.commit({"lint.sh": ""})


def mended_and_broken_again(site):
    site.commit(BREAK)
    site.pad(3)
    site.commit({"add.txt": "ok"})
    return site.commit(BREAK)


def on_a_merged_branch(site):
    site.git("checkout", "-qb", "side")
    culprit = site.commit(BREAK)
    site.pad()
    site.git("checkout", "-q", "main")
    site.commit({"other": ""})
    site.git("merge", "-q", "--no-edit", "side")
    return culprit


def by_the_merge_itself(site):
    site.git("checkout", "-qb", "side")
    site.commit({"one": ""})
    site.git("checkout", "-q", "main")
    site.commit({"cases/adds": "test ! -e one"})
    site.git("merge", "-q", "--no-edit", "side")
    return site.git("rev-parse", "HEAD")


def in_rewritten_history(site):
    site.git("reset", "-q", "--hard", "HEAD^")
    culprit = site.commit(BREAK)
    site.pad(2)
    site.git("reflog", "expire", "--expire=now", "--all")
    site.git("gc", "-q", "--prune=now")
    return culprit


def by_a_new_test(site):
    site.pad()
    return site.commit({"cases/new": "false"})


def before_its_test_was_renamed(site):
    site.commit(BREAK)
    site.move("cases/adds", "cases/sums")


def in_a_lint(site):
    culprit = site.commit({"lint.sh": "echo 'a.py:1: error: unused name'; exit 1"})
    site.commit({"lint.sh": "echo 'a.py:7: error: unused name'; echo 'b.py:1: error: long line'; exit 1"})
    return culprit


def in_a_lint_right_after_another_fault(site):
    site.commit({"lint.sh": UNBUILT})
    site.commit({"lint.sh": "echo 'a.py:1: error: unused name'; exit 1"})


def in_the_setup(site):
    site.pad()
    return site.commit({"broken-setup": ""})


@pytest.mark.parametrize(
    "plant",
    [
        past_commits_that_do_not_build,
        on_a_merged_branch,
        among_commits_that_do_not_build,
        mended_and_broken_again,
        by_the_merge_itself,
        in_rewritten_history,
        by_a_new_test,
        before_its_test_was_renamed,
        in_a_lint,
        in_a_lint_right_after_another_fault,
        in_the_setup,
    ],
)
@pytest.mark.exhaustive("among_commits", "right_after", "was_renamed")
def test_the_culprit_of_a_break(desk, plant):
    site = Project(desk, setup="test ! -e broken-setup")
    site.commit({"later": ""})
    desk.night()
    culprit = plant(site)
    assert "main is broken" in desk.next_night()
    assert [(entry["class"], entry["culprit"]) for entry in desk.entries()] == [("red-base", culprit)]


def test_a_test_that_fails_only_in_the_whole_suite_is_not_flaky(desk, repo, monkeypatch):
    monkeypatch.setattr("drain.contract.luck._CHEAP_S", 0)  # so that tests are run again alone
    suite = (
        "import unittest, lib\nclass T(unittest.TestCase):\n def test_a(s): lib.use()\n def test_b(s): assert lib.ok\n"
    )
    repo.commit({"test_lib.py": suite, "lib.py": "ok = True\ndef use(): pass\n"})
    desk.enrol(repo, check="python3 -B -m unittest", watch="7d")
    desk.night()
    culprit = repo.commit({"lib.py": "ok = True\ndef use():\n global ok\n ok = False\n"})
    desk.next_night()
    assert [(entry["class"], entry["culprit"]) for entry in desk.entries()] == [("red-base", culprit)]
