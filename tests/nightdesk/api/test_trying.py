"""`verify`, `try` and `diff`, the run with which `add` ends at a terminal, and approving kept work."""

import signal
import subprocess
import sys

import pytest

from tests.desk import wait_for
from tests.gate.helpers import queue, refused
from tests.nightdesk.api.conftest import Terminal

pytestmark = pytest.mark.slow

TEST = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_{}(self): self.assertEqual(calc.{}, {})\n"
UNITTEST = f"{sys.executable} -m unittest"


@pytest.fixture
def red_test(desk, repo):
    """The id of a task whose one red test wants `ANSWER` to be 42."""
    tests = {"test_answer.py": TEST.format("answer", "ANSWER", 42), "test_other.py": TEST.format("other", "OTHER", 1)}
    repo.commit({"calc.py": "ANSWER = 41\nOTHER = 1\n", ".gitignore": "__pycache__\n", **tests})
    return desk.add(verify=UNITTEST)


def test_verify_says_why_it_is_red_and_changes_nothing(desk, repo, red_test):
    before = queue(desk)
    run = desk.json("verify", red_test, status=1)
    [failing] = run["tests"]["failing"]
    assert "test_answer" in failing and "41 != 42" in run["excerpt"]
    repo.git("switch", "-qc", "fix")
    repo.commit({"calc.py": "ANSWER = 42\nOTHER = 1\n"})
    repo.git("switch", "-q", "main")
    assert "is green" in desk.run("verify", red_test, "--rev", "fix").stdout
    assert (queue(desk), repo.branches()) == (before, [])


def test_a_failed_try_says_why_to_the_owner_and_to_the_next_child(desk, red_test, tmp_path):
    desk.hire(f"cat > {tmp_path}/prompt; sed -i s/41/40/ calc.py")
    note = desk.night()
    assert "failing: " in note and "test_answer" in note
    assert "40 != 42" in desk.report() and "40 != 42" in desk.run("show", red_test).stdout
    assert "+ANSWER = 40" in desk.run("diff", red_test).stdout
    assert "40 != 42" in desk.run("try", red_test, status=1).stdout
    contract, _, earlier = (tmp_path / "prompt").read_text().partition("# Earlier tries")
    assert "41 != 42" in contract and "40 != 42" in earlier


def test_a_changed_expectation_is_flagged_and_comes_first(desk, red_test):
    desk.hire("sed -i 's/41/42/; s/= 1/= 2/' calc.py; sed -i 's/, 1)/, 2)/' test_other.py")
    desk.run("edit", red_test, "--verify", f"{UNITTEST} test_answer")
    desk.configure(projects=[{**desk.config["projects"][0], "check": UNITTEST}])
    note = desk.night()
    assert "flagged (" in note and "ready to merge" not in note
    assert "Flagged review in site" in desk.report() and "verified" not in desk.report().lower()
    patch = desk.run("diff", red_test).stdout
    assert patch.index("a/test_other.py") < patch.index("a/calc.py")


def test_try_makes_a_review_by_the_named_worker(desk, repo, task):
    desk.hire("echo 40 > answer", "weak")
    desk.hire("echo 42 > answer", "strong", from_night=3)
    assert desk.json("try", task, status=1)["attempts"][0]["worker"] == "weak"
    assert desk.json("try", task, "--worker", "strong")["branch"] == repo.branches()[0]
    assert "in review" in refused(desk, "try", task)


def test_try_refuses_what_it_cannot_do(desk, task):
    assert "no worker" in refused(desk, "try", task)
    assert "no kept work" in refused(desk, "try", task, "--again")
    assert "no worker 'x'" in refused(desk, "try", task, "--worker", "x", status=2)
    assert "only the owner" in refused(desk, "try", task, NIGHTDESK_AS="ann")
    assert "no change" in refused(desk, "diff", task, status=1)


def test_try_makes_a_repair(desk, renamed):
    desk.configure(night={"max_new_reviews": 0})
    desk.night()
    [entry] = desk.entries()
    assert desk.json("try", entry["id"])["attempts"][0]["worker"] == "repair"


def test_kept_work_is_judged_again_after_an_edit_with_no_worker(desk, repo, task):
    repo.commit({"other.sh": 'test "$(cat answer)" = 43\n'})
    desk.run("edit", task, "--no-retry")
    desk.hire("echo 43 > answer")
    assert desk.json("try", task, status=1)["reason"] == "unsafe"
    desk.configure(workers={})
    desk.run("edit", task, "--verify", "sh other.sh")
    entry = desk.json("try", task, "--again")
    assert (entry["state"], entry["needs"], entry["flags"], entry["kept_work"]) == ("review", None, [], False)


def test_approved_work_is_a_flagged_review_that_can_be_taken_back_or_merged(desk, repo, task):
    desk.run("edit", task, "--no-retry")
    desk.hire("echo 43 > answer")
    desk.night()
    [entry] = desk.json("decide", "approve", task)
    assert (entry["state"], [entry["branch"]], len(entry["flags"])) == ("review", repo.branches(), 1)
    [entry] = desk.json("decide", "undo")
    assert (entry["reason"], entry["kept_work"], entry["result"]) == ("unsafe", True, None)
    desk.run("decide", "approve", task)
    desk.run("decide", "merge", task)
    assert (repo.path / "answer").read_text() == "43\n"


def test_an_approval_stands_when_its_branch_cannot_be_made(desk, repo, task, tmp_path):
    desk.run("edit", task, "--no-retry")
    desk.hire("echo 43 > answer")
    desk.night()
    repo.path.rename(tmp_path / "away")
    assert "not made yet" in desk.run("decide", "approve", task).stderr
    (tmp_path / "away").rename(repo.path)
    desk.next_night()
    assert [desk.show(task)["branch"]] == repo.branches()


def test_a_signal_ends_a_try_and_leaves_the_question(desk, task, tmp_path):
    desk.run("edit", task, "--no-retry")
    desk.hire("true")
    desk.night()
    desk.hire(f"touch {tmp_path}/started; sleep 60")
    process = desk.start("try", task)
    wait_for((tmp_path / "started").exists)
    process.send_signal(signal.SIGTERM)
    assert "interrupted" in process.communicate()[0]
    entry = desk.show(task)
    assert (process.returncode, entry["state"], entry["reason"]) == (1, "pending", "unsafe")


def test_a_piped_diff_applies_and_holds_no_secret(desk, repo, task, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2hunter2")
    desk.hire(r"echo 42 > answer; printf 'a\033[41m\r\n\377\n' > text; printf '\0\1' > binary")
    desk.run("try", task)
    subprocess.run(["git", "-C", repo.path, "apply"], input=desk.run("diff", task).stdout_bytes, check=True)
    assert [(repo.path / name).read_bytes() for name in ("text", "binary")] == [b"a\x1b[41m\r\n\xff\n", b"\0\1"]
    desk.hire("echo $KEY > leak", env=["KEY"])
    leaky = desk.add()
    desk.run("try", leaky, status=1)
    shown = desk.json("diff", leaky)
    assert (shown["source"], "+***" in shown["diff"], "hunter2" in shown["diff"]) == ("failed_try", True, False)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--verify", UNITTEST], "41 != 42"),
        (["--verify", f"{UNITTEST} test_other"], "green already"),
        (["--verify", f"{UNITTEST} -k nothing"], "no test"),
        (["--verify", "no-such-program"], "no-such-program"),
    ],
)
def test_add_at_a_terminal_says_what_the_contract_shows(desk, red_test, flags, said):
    terminal = Terminal(desk, "add", "--project", "site", "--title", "x", "--id", "new", *flags)
    try:
        assert said in terminal.end()
    finally:
        terminal.close()
    assert desk.show("new")["attempts"] == []


def test_ctrl_c_skips_the_run_and_keeps_the_entry(desk, task, tmp_path):
    add = ("add", "--project", "site", "--title", "x", "--verify", f"touch {tmp_path}/ran; sleep 60; sh test.sh")
    unrun = Terminal(desk, *add, "--no-run")
    assert unrun.end().split() == ["t0002"]
    unrun.close()
    terminal = Terminal(desk, *add, "--facts", "Another.")
    try:
        wait_for((tmp_path / "ran").exists)
        terminal.process.send_signal(signal.SIGINT)
        assert "t0003 is in the queue" in terminal.end()
    finally:
        terminal.close()
