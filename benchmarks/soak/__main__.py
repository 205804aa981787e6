"""Soak the desk in trouble, and exit 1 at the first promise that it breaks: python -m benchmarks.soak

The seed fixes the plots, the weather and the clock. Where a blow falls is a matter of timing, so no two runs are alike.
"""

import argparse
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.soak.story import Story
from benchmarks.soak.world import Run, World, build
from tests.paths import ROOT


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--nights", type=int, default=8, help="stormy ones; calm ones follow until all is settled")
    parser.add_argument("--projects", type=int, default=4, help="every fourth is on Gitea (`make tools`)")
    parser.add_argument("--source", type=Path, default=ROOT, help="the folder of the code to test")
    parser.add_argument("--keep-going", action="store_true", help="do not stop at a broken promise")
    parser.add_argument("--breaches", type=Path, help="write the broken promises to this file, as JSON")
    options = parser.parse_args()
    if options.projects < 4 or options.nights < 1:
        parser.error("it takes at least four projects and one night")
    if not (options.source / "nightdesk" / "__main__.py").exists():
        parser.error(f"{options.source} does not hold nightdesk's source")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Gitea and the children are ended too
    folder = Path(tempfile.mkdtemp(prefix="soak-")).resolve()
    started = time.monotonic()
    print(f"seed {options.seed}, {options.projects} projects, in {folder}", flush=True)
    with build(options.source.resolve(), folder, options.projects) as world:
        story = Story(world, options.seed)
        for run in story.play(options.nights):
            _tell_run(world, story, run)
            if story.breaches and not options.keep_going:
                break
    _tell_figures(world, time.monotonic() - started)
    if options.breaches:
        options.breaches.write_text(json.dumps([breach._asdict() for breach in story.breaches]))
    for breach in story.breaches:
        print(f"BROKEN in run {breach.run}, {breach.night}: {breach.promise}: {breach.how}")
    if story.breaches:
        sys.exit(f"the home, the repositories and diary.txt are kept in {folder}")
    print("no promise was broken")
    shutil.rmtree(folder)


def _tell_run(world: World, story: Story, run: Run) -> None:
    """Print a line of progress, and add all that the desk has said since the last run to the diary."""
    events = [f"{len(run.children)} children", f"{sum(entry.is_open for entry in run.after.queue.values())} open"]
    if run.blow:
        events.append(f"struck ({run.blow})")
    if run.unreached:
        events.append("forge down")
    heading = f"run {run.number}, {run.night}: {', '.join(events)}"
    broken = [f"BROKEN: {breach.how}" for breach in story.breaches if breach.run == run.number]
    print(heading, *broken, sep="\n  ", file=sys.stderr)
    with (world.folder / "diary.txt").open("a") as diary:
        print(f"== {heading}", *run.children, *world.desk.heard, *broken, sep="\n", file=diary)
    world.desk.heard.clear()


def _tell_figures(world: World, seconds: float) -> None:
    runs = world.runs
    groups = {
        "runs": Counter(run.blow or "whole" for run in runs),
        "runs that lost the forge": Counter("at once" if run.dark else "midway" for run in runs if run.unreached),
        "cases": Counter(case.kind for case in world.cases.values()),
        "children": Counter(child.act for run in runs for child in run.children),
        "requests": Counter(each.state for sight in runs[-1].after.sights.values() for each in sight.requests),
        "entries": Counter(entry.state for entry in runs[-1].after.queue.values()),
    }
    for label, count in sorted((+world.tally).items()):
        group, _, name = label.partition(": ")
        groups.setdefault(group, Counter())[name] = count
    for group, counts in groups.items():
        parts = ", ".join(f"{count} {name}" for name, count in counts.most_common() if name)
        print(f"{group}: {counts.total()} ({parts})" if parts else f"{group}: {counts.total()}")
    print(f"time: {seconds:.0f} s on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
