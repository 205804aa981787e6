"""How sleeping children scale over a Dask cluster's slots, on loopback: python -m benchmarks.cluster"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.tries import ROOMY, desk, make_repository
from tests.drain.child.cluster.rig import Cluster

TASKS = 64
AIM = 0.8


def timed_night(home):
    """Its seconds, and the CPU seconds of the desk with its git and verify commands."""
    started = time.perf_counter()
    command = [sys.executable, "-P", "-m", "nightdesk", "--home", home, "night"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as night:
        _, status, used = os.wait4(night.pid, 0)
    assert status == 0
    return time.perf_counter() - started, used.ru_utime + used.ru_stime


def writes(home):
    lines = (line for path in home.glob("traces/*.jsonl") for line in path.read_text().splitlines())
    return sum("entry" in json.loads(line) for line in lines)


def measure(repository, slots, options):
    """The seconds of one whole night."""
    home, folder = (Path(tempfile.mkdtemp(dir=repository.parent)) for _ in range(2))
    with closing(Cluster(folder)) as cluster:
        workers = min(slots, 2)
        cluster.start(workers, slots // workers)
        config = {
            "projects": [str(repository)],
            "workers": {"w": {"command": ["sh", "-c", f"sleep {options.sleep}; echo 42 > answer"]}},
            "night": {"cluster": cluster.address, "parallel": 2 * slots, **ROOMY},
            "sandbox": options.sandbox,
        }
        (home / "config.yaml").write_text(json.dumps(config))
        entries = [{"project": repository.name, "title": home.name, "verify": "sh test.sh"}] * TASKS
        desk(home, "add", "--from", "-", stdin=json.dumps(entries))
        before = writes(home)
        seconds, cpu = timed_night(home)
    assert [entry["state"] for entry in json.loads(desk(home, "list", "--json"))] == ["review"] * TASKS
    print(
        f"{slots} slots: {seconds:.1f} s, load {os.getloadavg()[0]:.1f}; "
        f"for a try, {cpu / TASKS:.2f} CPU s at the desk and {(writes(home) - before) / TASKS:.1f} gate writes",
        flush=True,
    )
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sleep", type=float, default=3.5, help="seconds that each child sleeps")
    parser.add_argument("--sandbox", default="required", choices=["required", "off"])
    options = parser.parse_args()
    os.environ["PATH"] += f":{Path(__file__).resolve().parent.parent}/.tools/bin"
    print(f"{TASKS} children of {options.sleep} s, sandbox {options.sandbox}, {os.cpu_count()} cores", flush=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as aside:
        sites = {slots: Path(scratch, f"site-{slots}") for slots in (1, 8, 4, 2)}
        for site in sites.values():
            make_repository(site, 5)
        # One slot takes as long as the other three runs together, and mostly sleeps, so it runs beside them.
        one = aside.submit(measure, sites.pop(1), 1, options)
        times = {slots: measure(site, slots, options) for slots, site in sites.items()}
        times[1] = one.result()
    scaling = {slots: times[1] / slots / seconds for slots, seconds in sorted(times.items())}
    for slots, share in scaling.items():
        asleep = TASKS * options.sleep / slots / times[slots]
        print(
            f"{slots} slots: {share:.0%} of ideal scaling (at least {AIM:.0%}); slots asleep {asleep:.0%} of the time"
        )
    sys.exit(min(scaling.values()) < AIM)


if __name__ == "__main__":
    main()
