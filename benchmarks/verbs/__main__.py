"""The queue's verbs as whole processes, beside Backlog.md and Taskwarrior: python -m benchmarks.verbs"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.verbs import ours, peers
from benchmarks.verbs.work import TimedCommand, TimedProgram

ROOT = Path(__file__).resolve().parents[2]
SIZES = (100, 1000, 10_000)
VERBS = ("list", "claim", "add", "claim ID", "note", "show")
BACKLOG_ROUNDS = 5

Medians = dict[tuple[str, int, str], float]  # milliseconds, by the program's name, the queue's size and the verb


def time_ms(command: TimedCommand) -> float:
    """Run a command, and return its milliseconds. Output goes to a file: Backlog.md cuts it short in a pipe."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        subprocess.run(command.args, cwd=command.folder, stdout=output, stderr=subprocess.PIPE, check=True)
        took = time.perf_counter() - started
        output.seek(0)
        lines = len(output.readlines())
        if lines < command.min_lines:
            sys.exit(f"{command.args} printed {lines} lines, not {command.min_lines}")
    if command.after:
        command.after()
    return took * 1000


def measure(programs: list[tuple[TimedProgram, int]], rounds: int) -> Medians:
    """Return the median times. Each round runs everything once, so that a slow minute hits all alike.

    The first round only warms up. Backlog.md is slow, so it takes part in only a few rounds.
    """
    times = defaultdict(list)
    backlog_every = max(rounds // BACKLOG_ROUNDS, 1)
    for round in range(rounds + 1):
        for program, size in programs:
            if program.name == peers.Backlog.name and round % backlog_every != 0:
                continue
            for verb, command in program.commands(round).items():
                times[program.name, size, verb].append(time_ms(command))
    return {key: statistics.median(taken[1:]) for key, taken in times.items()}


def print_table(medians: Medians) -> None:
    print(f"| ms | open | {' | '.join(VERBS)} |\n{'|---' * (len(VERBS) + 2)}|")
    for name in (ours.Nightdesk.name, peers.Taskwarrior.name, peers.Backlog.name):
        for size in SIZES:
            cells = (f"{medians[name, size, verb]:,.0f}" if (name, size, verb) in medians else "" for verb in VERBS)
            print(f"| {name} | {size:,} | {' | '.join(cells)} |")
    print(f"\nA bare Python start takes {medians['Python', 0, 'start']:.1f} ms; {os.cpu_count()} cores.\n")


def limits_hold(medians: Medians) -> bool:
    """Print each promised ratio beside its limit, and return whether all are met."""
    small = min(SIZES)
    large = max(SIZES)
    ratios = []
    for verb in VERBS:
        took = medians[ours.Nightdesk.name, large, verb]
        if verb in ("list", "claim"):
            ratios.append((f"{verb}, of Backlog.md's list", took / medians["Backlog.md", large, "list"], 1 / 20))
            ratios.append((f"{verb}, of Taskwarrior's list", took / medians["Taskwarrior", large, "list"], 1.5))
        else:
            ratios.append((f"{verb}, of its time at {small}", took / medians[ours.Nightdesk.name, small, verb], 1.3))
            ratios.append((f"{verb}, in Python starts", took / medians["Python", 0, "start"], 8))
    for what, ratio, limit in ratios:
        warning = " MISSED" if ratio > limit else ""
        print(f"at {large:,}, {what}: {ratio:.3g} (at most {limit:g}){warning}")
    return all(ratio <= limit for _, ratio, limit in ratios)


def cache_is_harmless(desk: ours.Nightdesk) -> bool:
    """Print and return whether a hand edit is seen at once, and `list` is the same with no cache."""
    seen = desk.sees_hand_edit()
    before = desk.listed()
    shutil.rmtree(desk.home.cache)
    started = time.perf_counter()
    same = desk.listed() == before
    print(f"a hand edit is seen at once: {seen}")
    print(f"with cache/ deleted, list takes {time.perf_counter() - started:.1f} s and gives the same answer: {same}")
    return seen and same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--closed", type=int, default=100_000, help="closed entries in each of our desks")
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--no-prose", action="store_true", help="give Backlog.md's tasks only their front matter")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the queues here, or use those that are there")
    options = parser.parse_args()
    path = f"{ROOT}/.tools/bin:{os.environ['PATH']}"
    backlog = shutil.which("backlog", path=path)
    task = shutil.which("task", path=path)
    if not (backlog and task):
        sys.exit("Backlog.md or Taskwarrior is missing: run `make peers`")
    for package in ("nightdesk", "gate", "fleet"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        past = folder / "past"
        if not past.exists():
            ours.make_past_desk(past, options.closed)
        programs: list[tuple[TimedProgram, int]] = [(peers.BarePython(), 0)]
        for size in SIZES:
            desk = ours.Nightdesk(folder / f"nightdesk-{size}", size, past)
            programs.append((desk, size))
            programs.append((peers.Taskwarrior(folder / f"taskwarrior-{size}", size, task), size))
            programs.append(
                (peers.Backlog(folder / f"backlog-{size}", size, backlog, prose=not options.no_prose), size)
            )
        os.sync()
        medians = measure(programs, options.rounds)
        print_table(medians)
        fast_enough = limits_hold(medians)
        harmless = cache_is_harmless(desk)
        sys.exit(0 if fast_enough and harmless else 1)


if __name__ == "__main__":
    main()
