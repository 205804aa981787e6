"""Soak the desk in faults, and exit 1 if it breaks a promise: python -m benchmarks.soak

The seed fixes the weather and the clock. Where a blow falls is a matter of timing, so no two runs are alike.
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.soak.promises import PROMISES
from benchmarks.soak.story import CONVERGES, Story
from benchmarks.soak.world import Run, World, build


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--nights", type=int, default=60, help="stormy ones; calm ones follow until the queue is empty")
    parser.add_argument("--repositories", type=int, default=30)
    parser.add_argument("--hosted", type=int, help="how many are on Gitea (`make tools`); default: one in six")
    parser.add_argument("--sandbox", default="off", choices=["required", "off"])
    parser.add_argument("--fail-fast", action="store_true", help="stop at the first broken promise")
    options = parser.parse_args()
    hosted = -(-options.repositories // 6) if options.hosted is None else options.hosted
    if options.repositories < max(hosted, 1) or hosted < 0:
        parser.error("it takes at least one repository, and no more hosted ones than there are")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Gitea and the children are ended too
    folder, started = Path(tempfile.mkdtemp(prefix="soak-")).resolve(), time.monotonic()
    print(f"seed {options.seed}, {options.repositories} repositories, {hosted} on Gitea, in {folder}", flush=True)
    with build(folder, options.repositories, hosted, options.sandbox) as world:
        story = Story(world, options.seed)
        for run in story.play(options.nights):
            _tell_run(story, run, folder)
            if story.breaches and options.fail_fast:
                break
    _tell_figures(world, story, time.monotonic() - started)
    if story.breaches:
        sys.exit(f"the home, the repositories and the notes are kept in {folder}")
    shutil.rmtree(folder)


def _tell_run(story: Story, run: Run, folder: Path) -> None:
    events = [f"{len(run.children)} children", f"{sum(entry.is_open for entry in run.after.queue.values())} open"]
    events += [f"struck ({run.blow})"] * bool(run.blow) + ["forge down"] * bool(run.unreached)
    heading = f"run {run.number}, {run.night}: {', '.join(events)}"
    print(heading, file=sys.stderr)
    with (folder / "notes.txt").open("a") as notes:
        print(f"== {heading}", *run.children, *run.delivered, sep="\n", file=notes)
    for (promise, how), number in story.breaches.items():
        if number == run.number:
            print(f"BROKEN in run {number}: {promise}: {how}", flush=True)


def _tell_figures(world: World, story: Story, seconds: float) -> None:
    runs = world.runs
    acts = Counter(child.act for run in runs for child in run.children)
    figures = {
        "runs": len(runs),
        "runs struck": _spell(Counter(run.blow for run in runs if run.blow)),
        "runs with the forge down": sum(bool(run.unreached) for run in runs),
        "faults": _spell(Counter(fault.kind for fault in world.faults.values())),
        "children": _spell(acts),
        "requests": _spell(Counter(each.state for sight in runs[-1].after.sights.values() for each in sight.requests)),
        "entries": _spell(Counter(entry.state for entry in runs[-1].after.queue.values())),
        **dict(sorted(world.tally.items())),
        "time": f"{seconds:.0f} s, {sum(os.times()[:4]):.0f} s of CPU, {os.cpu_count()} cores",
    }
    for name, figure in figures.items():
        print(f"{name}: {figure}")
    broken = Counter(promise for promise, _ in story.breaches)
    for promise in (*PROMISES, CONVERGES):
        print(f"{promise}: {f'BROKEN {broken[promise]} times' if broken[promise] else 'not broken'}")


def _spell(counts: Counter[str]) -> str:
    return f"{counts.total()} ({', '.join(f'{count} {name}' for name, count in counts.most_common())})"


if __name__ == "__main__":
    main()
