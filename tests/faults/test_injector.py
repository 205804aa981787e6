"""The sweep is worth what its injector sees, so that is held against the kernel's own account."""

import os
import re
import signal
import subprocess
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest

from tests.desk import Desk
from tests.faults.cases import CASES
from tests.faults.disk import Disk, kill_at, picture, restore
from tests.faults.sweep import THOROUGH, kills, perform, prepare
from tests.tools import need

pytestmark = pytest.mark.usefixtures("still")

# Any other call on the home must be one that the injector counts.
READING = re.compile(
    r"(read|pread64|lseek|close|flock|ioctl|fcntl|getdents64|\w*stat\w*|\w*access\w*|readlink\w*)\("
    r"|open\w*\(.*, O_RDONLY(?!.*O_(CREAT|TRUNC))|mmap\(.*PROT_READ, "
)
# Between them, these make every kind of write that the verbs do.
TRACED = ["add as the first write", "add a batch that shares one sync", "done", "accept a rule", "remove"]
PROGRAM = """
import pathlib, pytest, sys
from tests.desk import Desk
from tests.faults.cases import CASES
from tests.faults.sweep import hold_still, perform
hold_still(pytest.MonkeyPatch())
for home, date, name in zip(*[iter(sys.argv[1:])] * 3):
    desk = Desk(pathlib.Path(home))
    desk.date = date
    assert perform(desk, CASES[name].act)[0] == CASES[name].status
"""


def kind(call, path):
    """The same for a system call and for a step. A draft's name holds its process's number."""
    return re.sub(r"at2?$", "", call).replace("replace", "rename"), re.sub(r"(\.\d+){2}$", "", path)


def test_no_system_call_that_writes_escapes_the_injector(tmp_path, repo):
    if subprocess.run([need("strace"), "true"], capture_output=True).returncode:
        pytest.skip("strace may not trace here")
    counted, arguments = {}, []
    for number, name in enumerate(CASES if THOROUGH else TRACED):
        desk = Desk(tmp_path / f"home{number}")
        desk.enrol(repo)
        start = prepare(desk, CASES[name])
        with Disk(desk.home).mounted() as disk:
            perform(desk, CASES[name].act)
        restore(desk.home, start)
        counted[desk.home] = Counter(kind(*step) for step in disk.steps if step.call != "write more")
        arguments += [desk.home, str(desk.date), name]
    log = tmp_path / "calls"
    strace = [need("strace"), "-f", "--seccomp-bpf", "-y", "-s0", "-e", "trace=%file,%desc", "-o", log]
    subprocess.run([*strace, sys.executable, "-c", PROGRAM, *arguments], cwd=Path(__file__).parents[2], check=True)
    calls = [line.split(maxsplit=1)[1] for line in log.read_text().splitlines() if f"{tmp_path}/home" in line]
    writes = [call for call in calls if not (READING.match(call) or call.startswith("execve"))]
    for home, steps in counted.items():
        found = filter(
            None, (re.match(rf'(\w+)\(.*?{re.escape(str(home))}(?:/([^">]*))?[">]', call) for call in writes)
        )
        assert Counter(kind(call[1], call[2] or "") for call in found) == steps
    assert {"open", "write", "mkdir", "rename", "unlink", "fsync", "syncfs"} <= {
        call for steps in counted.values() for call, _ in steps
    }


def test_a_real_kill_leaves_the_home_as_it_stood(desk):
    start = prepare(desk, case := CASES["done"])
    for ending in kills(desk, start, case.act)[: -1 : 1 if THOROUGH else 4]:
        restore(desk.home, start)
        if not (pid := os.fork()):
            try:
                with Disk(desk.home, kill_at(ending.step[0])).mounted():
                    perform(desk, case.act)
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
        left = {name.replace(f".{pid}.", f".{os.getpid()}."): data for name, data in picture(desk.home).items()}
        assert outside_cache(left) == outside_cache(ending.left)


def test_a_write_is_synced_before_it_counts_and_counts_before_it_shows(desk):
    """No kill can tell, but a power cut would."""
    prepare(desk, case := CASES["done"])
    with Disk(desk.home).mounted() as disk:
        perform(desk, case.act)
    steps = [f"{call} {re.sub(r'a[.].*|2027.*', '*', path)}" for call, path in disk.steps if "cache" not in path]
    order = [step for step, _ in groupby(steps) if step.startswith(("fsync", "replace", "unlink", "write traces"))]
    assert order[:7] == [
        "fsync queue/.stage/*",
        "fsync queue/.stage/intent",
        "fsync queue/.stage",
        "write traces/*",
        "fsync traces/*",
        "replace queue/.stage/*",
        "unlink queue/*",
    ]
    assert (set(order[7:-1]), order[-1]) == ({"fsync queue", "fsync queue/closed"}, "unlink queue/.stage/intent")


def outside_cache(files):
    """A cache may hold the times and inodes of files."""
    return {name: data for name, data in files.items() if not name.startswith("cache/")}
