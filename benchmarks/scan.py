"""Time `scan --class dead-path` beside lychee, and measure its memory on a large repository.

python benchmarks/scan.py CLONES, where CLONES is a folder of checked-out repositories. Needs `make tools`.
"""

import argparse
import compileall
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

LYCHEE = Path(__file__).parent.parent / ".tools/bin/lychee"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def scan_command(home, clones):
    return [sys.executable, "-P", "-m", "nightdesk", "--home", home, "scan", *clones, "--class", "dead-path", "--json"]


def seconds_to_run(command, ok=(0,), **options):
    started = time.perf_counter()
    status = subprocess.run(command, **QUIET, **options).returncode
    assert status in ok, f"{command[0]} exited {status}"
    return time.perf_counter() - started


def lychee_seconds(clones):
    total = 0
    for clone in clones:
        listed = subprocess.check_output(["git", "ls-files", "-z", "*.md"], cwd=clone, text=True).split("\0")
        files = [f"./{name}" for name in listed if (clone / name).is_file()]
        if files:
            total += seconds_to_run(
                [LYCHEE, "--offline", "--no-progress", "--root-dir", clone, *files], (0, 2), cwd=clone
            )
    return total


def with_cpu_seconds(measure, *arguments):
    """Return the seconds that `measure` gives, and the processor time of the programs that it ran."""
    before = os.times()
    seconds = measure(*arguments)
    after = os.times()
    return seconds, after.children_user + after.children_system - before.children_user - before.children_system


def compare(clones, home, runs):
    """Print the median times, and return whether the scan meets its targets with an empty cache and a full one."""
    rows = []
    for _ in range(runs):
        shutil.rmtree(home, ignore_errors=True)
        lychee = with_cpu_seconds(lychee_seconds, clones)
        cold = with_cpu_seconds(seconds_to_run, scan_command(home, clones))
        warm = with_cpu_seconds(seconds_to_run, scan_command(home, clones))
        rows.append((*lychee, *cold, *warm))
    lychee, lychee_cpu, cold, cold_cpu, warm, warm_cpu = map(statistics.median, zip(*rows, strict=True))
    print(f"{len(clones)} repositories, median of {runs}: lychee {lychee:.2f} s")
    print(f"empty cache {cold:.2f} s, {cold / lychee:.2f} x (at most 2)")
    print(f"unchanged {warm:.2f} s, {warm / lychee:.2f} x (at most 0.5)")
    print(f"processor time: lychee {lychee_cpu:.2f} s, empty cache {cold_cpu:.2f} s, unchanged {warm_cpu:.2f} s")
    return cold <= 2 * lychee and warm <= 0.5 * lychee


def make_large_repository(folder, count):
    """Commit `count` pages with ten sound links each. One page in 500 also has a dead link."""
    for number in range(count):
        page = folder / f"part-{number % 100}" / f"page-{number}.md"
        page.parent.mkdir(parents=True, exist_ok=True)
        others = ((number + step * 101) % count for step in range(1, 11))
        text = "".join(f"{'Some words. ' * 20}[Page](../part-{other % 100}/page-{other}.md)\n\n" for other in others)
        page.write_text(text + ("[Dead](nowhere.txt)\n" if number % 500 == 0 else ""))
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost", "-c", "gc.auto=0"]
    for words in (["init"], ["add", "-A"], ["commit", "-m", "Pages"]):
        subprocess.run(["git", *identity, *words], cwd=folder, check=True, **QUIET)


def peak_megabytes(command):
    """Return the most memory that the process and its descendants held at once, sampled every 5 ms."""
    peak = 0
    with psutil.Popen(command, **QUIET) as process:
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.Error:
                continue
            time.sleep(0.005)
    assert process.returncode == 0
    return peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    compileall.compile_dir(Path(__file__).parent.parent, quiet=2, rx=re.compile(r"/\."))  # as an install would
    clones = sorted(path.resolve() for path in arguments.clones.iterdir() if (path / ".git").exists())
    with tempfile.TemporaryDirectory() as scratch:
        fast = compare(clones, Path(scratch, "home"), arguments.runs)
        make_large_repository(Path(scratch, "large"), 10_000)
        megabytes = peak_megabytes(scan_command(Path(scratch, "other-home"), [Path(scratch, "large")]))
    print(f"10,000 files: {megabytes:.0f} MB (under 300), on {os.cpu_count()} cores")
    sys.exit(0 if fast and megabytes < 300 else 1)


if __name__ == "__main__":
    main()
