"""What the sandbox adds to one run: `true`, with it and without. Exits 1 above the limit."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from fleet.config.settings import Settings
from fleet.process import runner
from fleet.process.log import Log, Mask
from fleet.process.sandbox import Sandbox

RUNS = 40
LIMIT_S = 0.2


def median_seconds(folder, mode):
    sandbox = Sandbox(Settings(projects=[], sandbox=mode), folder / "home")
    if sandbox.shortfall():
        sys.exit(sandbox.shortfall())
    job = runner.Job(["true"], folder, runner.environment([]), 60, writes=[folder], ports=[5432])
    seconds = []
    for _ in range(RUNS):
        started = time.perf_counter()
        assert sandbox.run(job, folder / "scratch", Log(folder / "log", Mask([])), lambda: False).ok
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def main():
    with tempfile.TemporaryDirectory() as folder:
        bare = median_seconds(Path(folder), "off")
        confined = median_seconds(Path(folder), "auto")
    print(f"bare {bare:.3f} s, sandboxed {confined:.3f} s: it adds {confined - bare:.3f} s (limit {LIMIT_S} s)")
    sys.exit(confined - bare > LIMIT_S)


if __name__ == "__main__":
    main()
