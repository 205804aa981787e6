"""`finish` and `decide merge` write to git as well as to the gate, so they are also cut off at each program they start.

A step costs whole commands here. The suite takes a few of them, and THOROUGH=1 takes all.
"""

import os
import shutil
import signal
import subprocess

import git  # noqa: F401 (GitPython starts git as it loads, which must not count as a step of the first run only)
import pytest

from tests.faults.disk import Disk, failing, kill_at, picture
from tests.faults.sweep import THOROUGH, agreeing_events, perform

pytestmark = pytest.mark.slow

SAMPLE = 4


class Rerun:
    """Runs a command again and again from the same home and clone."""

    def __init__(self, desk, repo, command, backups):
        self._desk, self._command = desk, command
        self._copies = {desk.home: backups / "home", repo.path: backups / "clone"}
        for place, copy in self._copies.items():
            shutil.copytree(place, copy, symlinks=True)

    def endings(self, fault):
        """The exit status after `fault` at each step, with the home and the clone as that left them."""
        count = len(self._run(lambda *_: None)[1])
        for nth in range(count) if THOROUGH else range(count - 1, 0, -(count // SAMPLE + 1)):
            yield self._killed(nth) if fault == "kill" else self._run(failing(fault, nth))[0]

    def _killed(self, nth):
        if not (pid := os.fork()):
            try:
                self._run(kill_at(nth))
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL

    def _run(self, before):
        for place, copy in self._copies.items():
            shutil.rmtree(place)
            shutil.copytree(copy, place, symlinks=True)
        with Disk(self._desk.home, before).mounted() as disk, pytest.MonkeyPatch.context() as patch:
            start = subprocess.Popen.__init__
            patch.setattr(subprocess.Popen, "__init__", disk.starting(start))
            status, said = perform(self._desk, self._command)
        assert not (self._desk.home / "logs" / "bugs.log").exists(), said
        assert status == 0 or "No space left on device" in said, said
        return status, disk.steps


@pytest.fixture
def work(desk, repo):
    """The commit that does entry `a`, and the command that hands it in."""
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})
    repo.git("switch", "-qc", "work")
    commit = repo.commit({"answer": "42\n"})
    repo.git("switch", "-q", "main")
    token = desk.json("claim", desk.add("--id", "a"), "--as", "ann")["token"]
    return commit, f"finish a --token {token} --rev work"


def settle(desk):
    """A night, after which nothing of the fault may be left."""
    desk.night()
    agreeing_events(picture(desk.home, skip=["cache", "work"]))
    assert not list(desk.home.glob("work/tries/*"))
    return desk.show("a")


@pytest.mark.parametrize("fault", ["kill", "full", "stays full"])
@pytest.mark.slow
@pytest.mark.exhaustive("stays full")
def test_work_that_is_handed_in_is_reviewed_once(desk, repo, work, tmp_path, fault):
    commit, finish = work
    for status in Rerun(desk, repo, finish, tmp_path / "backups").endings(fault):
        if desk.show("a")["state"] == "in_progress":
            assert (status != 0, repo.branches()) == (True, [])
            desk.run(*finish.split())
        entry = settle(desk)
        assert (entry["state"], len(entry["attempts"]), repo.branches()) == ("review", 1, [entry["branch"]])
        assert repo.git("rev-parse", entry["branch"]) == commit


@pytest.mark.parametrize("fault", ["kill", "full", "stays full"])
@pytest.mark.exhaustive("stays full")
def test_an_entry_is_done_only_once_its_merge_is_in_the_clone(desk, repo, work, tmp_path, fault):
    desk.run(*work[1].split())
    base = repo.commit({"other": "the base has moved, so the merge is verified\n"})
    for status in Rerun(desk, repo, "decide merge a", tmp_path / "backups").endings(fault):
        if repo.git("rev-parse", "main") == base:
            assert (status != 0, desk.show("a")["state"]) == (True, "review")
            desk.run("decide", "merge", "a")
        elif status == 0:
            assert desk.show("a")["state"] == "done"
        assert settle(desk)["state"] == "done"
        assert (repo.blob("main", "answer"), repo.git("status", "--porcelain")) == (b"42\n", "")
        assert repo.git("rev-list", "--merges", "--count", "main") == "1"
