import re
import subprocess
import sys

from tests.paths import ROOT

BENCHMARK = ROOT / "benchmarks" / "workers.py"


def test_local_and_remote_workers_drain_a_queue_with_none_done_twice_and_none_lost():
    sizes = ["--workers", "4", "--entries", "16", "--seconds", "0"]
    run = subprocess.run([sys.executable, BENCHMARK, *sizes], capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    assert 0 < int(re.search(r"(\d+) of them remotely", run.stdout)[1]) < 16
