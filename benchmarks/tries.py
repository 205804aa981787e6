"""The desk's own cost for each try, and how well children run side by side: python benchmarks/tries.py"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOMY = {"max_tries": 1000, "max_open_reviews": 1000, "max_new_reviews": 1000}


def make_repository(folder, files):
    for number in range(files - 2):
        path = folder / f"part-{number % 20}" / f"module-{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 150)
    (folder / "answer").write_text("41\n")
    (folder / "test.sh").write_text('test "$(cat answer)" = 42\n')
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost"]
    for words in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Start"], ["gc"]):
        subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def desk(home, *words, stdin=None):
    command = [sys.executable, "-P", "-m", "nightdesk", "--home", home, *words]
    return subprocess.run(command, input=stdin, check=True, capture_output=True, text=True).stdout


def drain_time(scratch, repository, tasks, script, parallel, sandbox):
    """A night with these tasks, less the same night with none."""
    home = Path(tempfile.mkdtemp(dir=scratch))
    worker = {"command": ["sh", "-c", f"{script}echo 42 > answer"]}
    config = {"projects": [str(repository)], "workers": {"w": worker}, "night": {"parallel": parallel, **ROOMY}}
    (home / "config.yaml").write_text(json.dumps(config | {"sandbox": sandbox}))
    desk(home, "night")
    times = []
    for count in (0, tasks):
        entries = [{"project": repository.name, "title": home.name, "verify": "sh test.sh"}] * count
        desk(home, "add", "--from", "-", stdin=json.dumps(entries))
        started = time.perf_counter()
        desk(home, "night")
        times.append(time.perf_counter() - started)
    assert [entry["state"] for entry in json.loads(desk(home, "list", "--json"))] == ["review"] * tasks
    return times[1] - times[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", default="required", choices=["required", "off"])
    sandbox = parser.parse_args().sandbox
    os.environ["PATH"] += f":{Path(__file__).resolve().parent.parent}/.tools/bin"
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch, "site")
        make_repository(repository, 1000)
        cost = statistics.median(drain_time(scratch, repository, 10, "", 1, sandbox) / 10 for _ in range(3))
        parallel = drain_time(scratch, repository, 40, "sleep 1; ", 8, sandbox)
    # Five rounds of one second. Each slot pays the desk's cost once a round.
    limit = 1.5 * 5 * (1 + cost)
    print(f"sandbox {sandbox}, 1,000 files, {os.cpu_count()} cores")
    print(f"the desk's cost for a try: {cost:.2f} s (under 1)")
    print(f"40 one-second children at parallel 8: {parallel:.1f} s (at most {limit:.1f})")
    sys.exit(not (cost < 1 and parallel <= limit))


if __name__ == "__main__":
    main()
