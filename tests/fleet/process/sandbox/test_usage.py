"""A sandboxed program is ended at each limit, and not before. Every program here takes a bounded amount."""

import os
import sys
import threading
from pathlib import Path

import pytest

from fleet.config.settings import Settings
from fleet.config.settings.limits import Limits, format_bytes, to_bytes
from fleet.process import runner
from fleet.process.log import Log
from fleet.process.sandbox import Sandbox
from fleet.process.usage import machine
from fleet.process.usage.supply import Supply
from fleet.process.usage.watcher import Quota
from fleet.secrets.mask import Mask
from tests.paths import ROOT

SMALL = Limits(memory="40MiB", processes=20, disk="4MiB", files=200)
WAIT = "; sleep 20"
MEMORY = "40 MiB of memory (`limits.memory`)"
TASKS = "20 processes and threads (`limits.processes`)"
DISK = "4 MiB of disk space (`limits.disk`)"
FILES = "200 files on disk (`limits.files`)"


def python(code, seconds=20):
    return f"{sys.executable} -IS -c 'import os, time\n{code}\ntime.sleep({seconds})'"


def fill(megabytes):
    return f"head -c {megabytes}M /dev/zero"


@pytest.fixture
def run(boxed, tmp_path):
    sandbox = Sandbox(Settings(projects=[]), boxed.home)
    (tmp_path / "cache").mkdir()

    def run(script, name="try"):
        checkout = tmp_path / name / "checkout"
        checkout.mkdir(parents=True)
        env = runner.environment([]) | {"CACHE": str(tmp_path / "cache")}
        writes = [checkout, tmp_path / "cache"]
        job = runner.Job(["sh", "-c", script], checkout, env, 15, writes=writes, quota=Quota(SMALL, checkout.parent))
        return sandbox.run(job, checkout.with_name("scratch"), Log(Path(os.devnull), Mask(())), lambda: False)

    return run


SEGMENT = """import ctypes
libc = ctypes.CDLL(None)
libc.shmat.restype = ctypes.c_void_p
for _ in range(6):
    address = libc.shmat(libc.shmget(0, 10 << 20, 0o600), None, 0)
    ctypes.memset(address, 1, 10 << 20)
    libc.shmdt(ctypes.c_void_p(address))"""
GREEDY = {
    "heap": (python("a = bytes([1]) * (60 << 20)"), MEMORY),
    "many small": (f"for n in 1 2 3 4; do setsid {python('a = bytes([1]) * (15 << 20)')} & done{WAIT}", MEMORY),
    "shared mapping": (python("import mmap\nm = mmap.mmap(-1, 60 << 20)\nm[::4096] = bytes(60 << 8)"), MEMORY),
    "memfd": (python("f = os.memfd_create(str(1))\nfor _ in range(60): os.write(f, bytes(1 << 20))"), MEMORY),
    "System V": (python(SEGMENT), MEMORY),
    "tmpfs": (f"{fill(25)} > /dev/shm/a; {fill(25)} > /b{WAIT}", MEMORY),
    "processes": (f"for n in $(seq 30); do sleep 20 & done{WAIT}", TASKS),
    "threads": (python("import _thread\nfor _ in range(30): _thread.start_new_thread(time.sleep, (20,))"), TASKS),
    "folders together": (f"for f in a /tmp/a ~/a; do {fill(2)} > $f; done{WAIT}", DISK),
    "and exits at once": (f"{fill(6)} > a", DISK),
    "writes": (f"{fill(6)} > $CACHE/a{WAIT}", DISK),
    "deleted": (f"exec 3> a; rm a; {fill(6)} >&3{WAIT}", DISK),
    "files": (f"touch $(seq 300){WAIT}", FILES),
}
MODEST = {
    "forked pages": python("a = bytes([1]) * (20 << 20)\nfor _ in range(3): os.fork()", 0.4),
    "mapped tmpfs": python(
        f'import mmap\nf = os.open("/dev/shm/a", {os.O_CREAT | os.O_RDWR})\nos.ftruncate(f, 25 << 20)\n'
        "m = mmap.mmap(f, 0)\nm[::4096] = bytes(25 << 8)",
        0.4,
    ),
    "reserved addresses": python("import mmap\nm = mmap.mmap(-1, 1 << 36, mmap.MAP_PRIVATE, 0)", 0.3),
    "links and holes": f"{fill(2)} > a; ln a b; ln a c; ln -s /usr d; truncate -s 1G e; sleep 0.2",
}


@pytest.mark.parametrize("name", GREEDY)
def test_a_greedy_program_is_ended_and_the_limit_named(run, name):
    script, limit = GREEDY[name]
    ended = run(script)
    assert str(ended) == f"was ended for passing the limit of {limit}", ended.tail
    assert ended.seconds < 15


@pytest.mark.parametrize("name", MODEST)
def test_what_costs_the_machine_nothing_is_not_counted(run, name):
    ended = run(MODEST[name])
    assert ended.ok, ended.with_last_line()


def test_what_a_cache_held_already_is_not_counted(run, tmp_path):
    (tmp_path / "cache" / "old").write_bytes(bytes(6 << 20))
    threading.Event().wait(0.05)
    assert run("echo new > $CACHE/new").ok


def test_a_parallel_job_is_not_blamed(run):
    greedy = threading.Timer(0.2, run, [f"{fill(20)} > a{WAIT}", "other"])
    greedy.start()
    assert run("echo 1 > a; sleep 0.8").ok
    greedy.join()


def test_the_kernel_ends_the_job_first_and_bounds_its_processes(run):
    ended = run("cat /proc/self/oom_score_adj; grep 'Max processes' /proc/self/limits")
    assert ended.tail.split()[:4] == ["1000", "Max", "processes", "4116"]


def test_the_defaults_shrink_with_the_machine(monkeypatch):
    monkeypatch.setattr(machine, "total_memory", lambda: 1 << 30)
    assert machine.default_memory() == 512 << 20
    assert machine.default_processes.__wrapped__() <= 1024


@pytest.mark.parametrize(("total", "taken", "blamed"), [(2000, 800, True), (2000, 10, False), (200_000, 800, False)])
def test_only_a_main_cause_of_a_new_shortage_is_blamed(total, taken, blamed):
    supply = Supply(free=1000, total=total, reserve=500, least=100)
    supply.update(300)
    assert not supply.is_drained_by(700)
    supply.update(200)
    assert supply.is_drained_by(taken) == blamed


def test_the_documented_defaults_are_the_codes():
    usual = Limits()
    sizes = {"memory": machine.DEFAULT_MEMORY_BYTES, "disk": to_bytes(usual.disk), "work": to_bytes(usual.work)}
    counts = {"processes": machine.DEFAULT_PROCESSES, "files": usual.files, "work_files": usual.work_files}
    manual = (ROOT / "docs/limits.md").read_text()
    assert all(f"| `{key}` | {format_bytes(size)} |" in manual for key, size in sizes.items())
    assert all(f"| `{key}` | {count:,} |" in manual for key, count in counts.items())


def test_sizes_are_read_in_either_unit():
    assert list(map(to_bytes, ["2kB", "1.5 MiB", "1G", "1gb"])) == [2000, 3 << 19, 1 << 30, 10**9]
