"""The night's memory beside a child's files, and what watching a job costs: python benchmarks/limits.py"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tries import desk, make_repository

from fleet.config.settings import Settings
from fleet.config.settings.limits import Limits
from fleet.process import runner
from fleet.process.log import Log
from fleet.process.sandbox import Sandbox
from fleet.process.usage.watcher import Quota
from fleet.secrets.mask import Mask

CODE = "seq -f 'value_%g = compute(1, 2)' {lines}"
CHILDREN = {
    "one line": ":",
    "60 MB of noise": "head -c 60M /dev/urandom > dump.bin",
    "60 MB of code in 60 files": f"for n in $(seq 60); do {CODE.format(lines='$n 35000')} > new_$n.py; done",
    "7 MB of code in one file": f"{CODE.format(lines=240_000)} > new.py",
    "7 MB of code in 8 files": f"for n in $(seq 8); do {CODE.format(lines='$n 30000')} > new_$n.py; done",
    "10,000 small files": "mkdir new; for n in $(seq 10000); do echo $n > new/$n.txt; done",
    "a sparse 10 GB": "truncate -s 10G dump.bin",
    "100,000 empty files": "mkdir new; cd new; seq 100000 | xargs touch",
}
NIGHT = """import atexit, re, runpy
atexit.register(lambda: print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]))
runpy.run_module("nightdesk", run_name="__main__")"""


def measure_night(scratch, repository, script):
    """The night's own peak memory in MB, and how the try ended."""
    home = Path(tempfile.mkdtemp(dir=scratch))
    worker = {"command": ["sh", "-c", f"echo 42 > answer; {script}"], "env": ["API_KEY"]}
    (home / "config.yaml").write_text(json.dumps({"projects": [str(repository)], "workers": {"w": worker}}))
    desk(home, "add", "--project", repository.name, "--title", home.name, "--verify", "sh test.sh")
    command = [sys.executable, "-P", "-c", NIGHT, "--home", home, "night"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    [attempt] = json.loads(desk(home, "show", "t0001", "--json"))["attempts"]
    return int(printed.split()[-1]) // 1024, f"{attempt['outcome']}: {attempt['detail']}"


def measure_watching(scratch):
    folder = Path(scratch, "try")
    for number in range(100_000):
        path = folder / "checkout" / "node_modules" / str(number // 50) / str(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    sandbox = Sandbox(Settings(projects=[]), Path(scratch, "home"))

    def run(script, quota):
        checkout = folder / "checkout"
        job = runner.Job(["sh", "-c", script], checkout, runner.environment([]), 60, writes=[checkout], quota=quota)
        before = resource.getrusage(resource.RUSAGE_SELF)
        ended = sandbox.run(job, folder / "scratch", Log(Path(os.devnull), Mask(())), lambda: False)
        after = resource.getrusage(resource.RUSAGE_SELF)
        assert ended.ok, ended
        return ended.seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    for name, quota in (("unwatched", None), ("watched", Quota(Limits(), folder))):
        start = statistics.median(run(":", quota)[0] for _ in range(21))
        seconds, busy = run("for n in $(seq 20); do sleep 8 & done; wait", quota)
        print(f"{name}, 100,000 files: an empty job takes {start:.3f} s; 20 processes, {busy / seconds:.1%} of a core")


def main():
    os.environ["PATH"] += f":{Path(__file__).resolve().parent.parent}/.tools/bin"
    os.environ["API_KEY"] = os.urandom(12).hex()
    with tempfile.TemporaryDirectory() as scratch:
        measure_watching(scratch)
        repository = Path(scratch, "site")
        make_repository(repository, 100)
        for name, script in CHILDREN.items():
            megabytes, ending = measure_night(scratch, repository, script)
            print(f"{name}: {megabytes} MB; {ending}", flush=True)


if __name__ == "__main__":
    main()
