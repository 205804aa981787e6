"""What a warm watch costs beside the owner's own run: python benchmarks/watch.py CLONE CHECK [--setup SETUP]

A watch's cost is that of a night after a new commit, less that of the same night with `watch: off`.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

IDENTITY = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost"]


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command, folder):
    """Return the seconds that a command took by the clock and of the CPU, and what it printed."""
    started = time.perf_counter()
    cpu_before = cpu_seconds()
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return {"clock": time.perf_counter() - started, "CPU": cpu_seconds() - cpu_before, "output": done.stdout}


def night_command(home, project):
    home.mkdir()
    (home / "config.yaml").write_text(json.dumps({"projects": [project], "allow": []}))
    return [sys.executable, "-P", "-m", "nightdesk", "--home", home, "night", "--json"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("check")
    parser.add_argument("--setup")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    os.environ["PATH"] += f":{Path(__file__).resolve().parent.parent}/.tools/bin"
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, options.clone.name)
        subprocess.run(["git", "clone", "-q", options.clone, clone], check=True)
        project = {"path": str(clone), "setup": options.setup, "check": options.check, "reads": [sys.prefix]}
        commands = {
            "owner": ["sh", "-c", " && ".join(filter(None, [options.setup, options.check]))],
            "watched": night_command(Path(scratch, "watched"), project),
            "unwatched": night_command(Path(scratch, "unwatched"), project | {"watch": "off"}),
        }
        rounds = []
        for _ in range(1 + options.rounds):
            subprocess.run(["git", *IDENTITY, "commit", "-q", "--allow-empty", "-m", "Move"], cwd=clone, check=True)
            rounds.append({name: measure(command, clone) for name, command in commands.items()})
            facts = json.loads(rounds[-1]["watched"]["output"])["facts"]
            assert not (facts["broken"] or facts["unseen"]), facts
    warm = rounds[1:]
    is_met = True
    for unit in ("clock", "CPU"):
        owner = statistics.median(each["owner"][unit] for each in warm)
        watch = statistics.median(each["watched"][unit] - each["unwatched"][unit] for each in warm)
        limit = 1.1 * owner + 1
        is_met = is_met and watch <= limit
        print(f"{options.clone.name}, {unit}: the owner {owner:.2f} s, a watch {watch:.2f} s (at most {limit:.2f})")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
