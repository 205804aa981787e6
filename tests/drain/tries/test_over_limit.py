"""Whose fault it is when a program or a piece of work passes a limit, and that nothing of it is kept."""

import pytest

from fleet.git.command import Git
from tests.gate.helpers import claim

FIX = "echo 42 > answer"
FILL = "head -c 3M /dev/zero > $TMPDIR/big"
LIMITS = {"disk": "2MiB", "work": "1MiB", "work_files": 10}
DISK = "was ended for passing the limit of 2 MiB of disk space (`limits.disk`)"
BYTES = "more than the limit of 1 MiB in changed files (`limits.work`)"
FILES = "more than the limit of 10 changed files (`limits.work_files`)"


def largest_in_mirror(desk):
    [path] = desk.home.glob("work/mirrors/*")
    (path / "objects/info/alternates").unlink()
    sizes = Git(path).text("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)")
    return max(map(int, sizes.split()), default=0)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (FILL, f"it {DISK}, and its files were removed"),
        ("truncate -s 1G sparse", f"it exited 0 and left {BYTES}"),
        ("touch $(seq 11)", f"it exited 0 and left {FILES}"),
        (f"echo '{FILL}' > run", f"verify {DISK}"),
    ],
    ids=["disk", "sparse", "files", "its verify"],
)
def test_it_is_the_trys_fault(desk, repo, task, script, reason):
    repo.commit({"run": ":\n"})
    desk.run("edit", task, "--verify", "sh test.sh && cat run | sh")
    desk.enrol(repo, limits=LIMITS)
    desk.hire(f"{FIX}; {script}")
    desk.night()
    shown = desk.show(task)
    [attempt] = shown["attempts"]
    assert (attempt["outcome"], attempt["detail"], shown["fruitless"]) == ("fruitless", reason, 1)
    assert largest_in_mirror(desk) < 1000


@pytest.mark.parametrize("who", ["setup", "verify"])
def test_on_the_base_it_is_no_red_test_and_no_child_is_paid(desk, repo, task, tmp_path, who):
    desk.enrol(repo, limits=LIMITS, **({"setup": FILL} if who == "setup" else {}))
    if who == "verify":
        desk.run("edit", task, "--verify", f"{FILL}; sh test.sh")
    desk.hire(f"touch {tmp_path}/ran")
    desk.night()
    [attempt] = desk.show(task)["attempts"]
    assert attempt["outcome"] == "outage" and f"{who} {DISK}" in attempt["detail"]
    assert not (tmp_path / "ran").exists()


def test_moved_removed_and_ignored_files_are_no_large_work(desk, repo, task):
    files = {f"{folder}/{n}": f"{n}\n" * 70_000 for n in range(12) for folder in ("old", "gone")}
    repo.commit({**files, ".gitignore": "build\n"})
    desk.enrol(repo, limits={**LIMITS, "disk": "1GiB"})
    desk.hire(f"{FIX}; mv old new; rm -r gone; truncate -s 1G build")
    desk.night()
    assert desk.show(task)["state"] == "review"


def test_code_too_long_to_search_is_flagged(desk, task):
    desk.hire(f"{FIX}; seq 200000 > table.py")
    desk.night()
    [attempt] = desk.show(task)["attempts"]
    assert attempt["outcome"] == "verified" and "table.py grew by more than 1,000,000" in attempt["flags"][0]


def test_what_a_test_drops_does_not_reach_the_mirror(desk, repo, task):
    desk.enrol(repo, limits=LIMITS)
    desk.run("edit", task, "--verify", "truncate -s 5M litter; sh test.sh")
    desk.hire(FIX)
    desk.night()
    assert desk.show(task)["state"] == "review"
    assert largest_in_mirror(desk) < 1000


@pytest.mark.parametrize("how", ["rev", "bundle"])
def test_finish_refuses_a_large_file_even_in_an_earlier_commit(desk, repo, task, tmp_path, how):
    desk.enrol(repo, limits=LIMITS)
    repo.git("switch", "-qc", "work")
    repo.commit({"answer": "42\n", "dump": "0" * (2 << 20)})
    repo.commit({"dump": ""})
    repo.git("switch", "-q", "main")
    repo.git("bundle", "create", "-q", str(tmp_path / "work.bundle"), "main..work")
    where = "work" if how == "rev" else tmp_path / "work.bundle"
    token = claim(desk, task)
    assert BYTES in desk.run("finish", task, "--token", token, f"--{how}", where, status=3).output
    assert desk.show(task)["holder"] == "ann"
    desk.enrol(repo, limits={"work": "3MiB"})
    desk.run("finish", task, "--token", token, f"--{how}", where)
    assert desk.show(task)["state"] == "review"
