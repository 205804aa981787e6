"""How a night grows with repositories, entries, events and history: python benchmarks/night"""

import argparse
import compileall
import math
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import pages
import past
import repositories
import waiting
from desks import Cost, Desk, compare, measure

_REV_PARSE = 'for repository; do git -C "$repository" rev-parse HEAD || exit; done'


class Limit(NamedTuple):
    """The second of a pair may take `times` as long as the first plus `grace` seconds, and `memory` times as much.

    It may take no more than `megabytes`, whatever the first takes.
    """

    times: float
    grace: float = 0
    memory: float = math.inf
    megabytes: float = math.inf


QUIET = Limit(5, grace=1.5)
TENFOLD = Limit(11, memory=11)
NO_SLOWER = Limit(1.2)
SMALL = Limit(math.inf, megabytes=80)


class Row(NamedTuple):
    """With no `limit` it is only reported."""

    what: str
    pair: list[Cost]
    limit: Limit | None = None

    def holds(self, clock: str) -> bool:
        first, second = self.pair
        return not self.limit or (
            getattr(second, clock) <= self.limit.times * getattr(first, clock) + self.limit.grace
            and second.megabytes <= self.limit.memory * first.megabytes
            and second.megabytes <= self.limit.megabytes
        )

    def line(self, clock: str) -> str:
        first, second = (getattr(cost, clock) for cost in self.pair)
        limit = f"{self.limit.times * first + self.limit.grace:.3g} s" if self.limit else "none"
        if self.limit and self.limit.megabytes < math.inf:
            limit = f"{self.limit.megabytes} MB"
        memory = "; ".join(f"{cost.megabytes:.0f}" for cost in self.pair)
        cells = [self.what, f"{first:.3g} s", f"{second:.3g} s", f"{second / first:.2f}", limit, f"{memory} MB"]
        return f"| {' | '.join(cells)} |{'' if self.holds(clock) else ' MISSED'}"


class Bench:
    def __init__(self, scratch: Path, runs: int, most: int) -> None:
        self._scratch = scratch
        self._runs = runs
        self._most = most
        self._advisories = repositories.advisories(scratch / "advisories")

    def quiet(self) -> Iterator[Row]:
        desk = self._settled("quiet", 200)
        baseline = partial(measure, "sh", "-c", _REV_PARSE, "sh", *self._repositories[:200])
        yield Row(
            "200 `git rev-parse`; a night over the same, unchanged",
            compare(self._runs, baseline, desk.next_night),
            QUIET,
        )
        desk.require_quiet()
        desk.configure(packs=[{"path": str(repositories.make_pack(self._scratch / "pack"))}])
        desk.next_night()
        yield Row("the same, with a pack that all use", compare(self._runs, baseline, desk.next_night), QUIET)
        desk.require_quiet()

    def projects(self) -> Iterator[Row]:
        few, many = (self._desk(f"projects-{count}", count) for count in (self._most // 10, self._most))
        what = f"{self._most // 10:,}; {self._most:,} repositories"
        yield Row(f"the first night over {what}", compare(1, few.next_night, many.next_night), TENFOLD)
        compare(1, few.next_night, many.next_night)
        yield Row(f"a night over {what}", compare(self._runs, few.next_night, many.next_night), TENFOLD)
        many.require_quiet()

    def entries(self) -> Iterator[Row]:
        few, many = (self._settled(f"entries-{count}", 30, count) for count in (1000, 10_000))
        yield Row(
            "a night with 1,000; 10,000 open entries", compare(self._runs, few.next_night, many.next_night), TENFOLD
        )
        many.require_quiet()

    def events(self) -> Iterator[Row]:
        def busy_night(count: int) -> Cost:
            """Each run starts from the same past."""
            shutil.rmtree(desk.home)
            shutil.copytree(saved, desk.home)
            past.write_busy_day(desk.home / "traces", desk.date, desk.projects, count)
            return desk.run("night")

        desk = self._settled("events", 30)
        saved = shutil.copytree(desk.home, self._scratch / "saved")
        desk.date += timedelta(days=1)
        costs = compare(self._runs, partial(busy_night, 10_000), partial(busy_night, 100_000))
        yield Row("a night that tells 10,000; 100,000 events", costs, TENFOLD)
        desk.require_quiet()

    def history(self) -> Iterator[Row]:
        new, old = self._settled("new", 30, 100), self._desk("old", 30)
        count = past.write_nights(old.home / "traces", 365, old.date, new.home / "traces" / f"{new.date}.jsonl")
        _settle(old, 100)
        what = f"no history; a year of {count:,} events"
        add = ["add", "--project", new.projects[0], "--title", "One more", "--verify", "make test"]
        for words in (add, ["list"], ["brief"]):
            costs = compare(5 * self._runs, partial(new.run, *words), partial(old.run, *words))
            yield Row(f"`{words[0]}` with {what}", costs, NO_SLOWER)
        yield Row(f"a night with {what}", compare(3 * self._runs, new.next_night, old.next_night), NO_SLOWER)
        old.require_quiet()
        costs = compare(self._runs, partial(_without_cache, new, *add), partial(_without_cache, old, *add))
        yield Row("the same, the first `add` after cache/ is deleted", costs)

    def memory(self) -> Iterator[Row]:
        def crowded(desk: Desk) -> Desk:
            waiting.add(desk.home, desk.projects, 2700, waiting.for_the_owner)
            _settle(desk, waiting.READY)
            return desk

        new, old = crowded(self._desk("crowded-new", 300)), self._desk("crowded-old", 300)
        model = new.home / "traces" / f"{new.date}.jsonl"
        past.write_nights(old.home / "traces", 98, old.date - timedelta(days=1), model)
        crowded(old)
        what = "at 300 projects and 3,000 entries, after 2; 100 nights"
        for words in (["decide"], ["decide", "--json"], ["stats"], ["brief"], ["brief", "--report"]):
            costs = compare(self._runs, partial(new.run, *words), partial(old.run, *words))
            yield Row(f"`{' '.join(words)}` {what}", costs, SMALL)
        yield Row(f"a night {what}", compare(self._runs, new.next_night, old.next_night))
        old.require_quiet()

    def claims(self) -> Iterator[Row]:
        def desk_with_ready_entries(name: str) -> Desk:
            desk = self._desk(f"claims-{name}", 300)
            desk.configure(workers={"agent": {"command": ["true"], "classes": ["task"]}})
            waiting.add(desk.home, desk.projects[:30], waiting.READY)
            return desk

        alone = desk_with_ready_entries("alone")
        for way in waiting.WAYS:
            desk = desk_with_ready_entries(way.__name__)
            waiting.add(desk.home, desk.projects[30:], 2700, way)
            desk.run("list")  # A night has listed the queue before its drain.
            jobs = (partial(waiting.measure_claim, each.home) for each in (alone, desk))
            what = f"a claim alone; beside 2,700 entries {way.__name__.replace('_', ' ')}"
            yield Row(what, compare(self._runs, *jobs), NO_SLOWER)

    def pages(self) -> Iterator[Row]:
        def crowded(desk: Desk, count: int) -> Desk:
            waiting.add(desk.home, desk.projects, count // 10, waiting.for_the_owner)
            _settle(desk, count - count // 10)
            return desk

        small = crowded(self._desk("pages-small", 100), 300)
        large = self._desk("pages-large", 100)
        model = small.home / "traces" / f"{small.date}.jsonl"
        past.write_nights(large.home / "traces", 363, large.date - timedelta(days=1), model)
        crowded(large, 3000)
        paths = ["/", "/board", "/board?q=task+29", "/board?page=60", "/reports", "/reports?page=36", "/rules"]
        with pages.served(small) as open_small, pages.served(large) as open_large:
            for path in paths:
                costs = compare(self._runs, partial(open_small, path), partial(open_large, path))
                yield Row(f"`{path}` at 100 projects, with 300 entries and 2 nights; 3,000 and a year", costs)

    @cached_property
    def _repositories(self) -> list[Path]:
        return repositories.make(self._scratch / "code", max(self._most, 300))

    def _desk(self, name: str, projects: int) -> Desk:
        return Desk(self._scratch / name, self._repositories[:projects], self._advisories)

    def _settled(self, name: str, projects: int, entries: int = 0) -> Desk:
        desk = self._desk(name, projects)
        _settle(desk, entries)
        return desk


def _settle(desk: Desk, entries: int) -> None:
    """The first night files and repairs, and the second sees the branches that the first made."""
    if entries:
        desk.add(entries)
    desk.next_night()
    desk.next_night()


def _without_cache(desk: Desk, *words: str) -> Cost:
    shutil.rmtree(desk.home / "cache")
    return desk.run(*words)


def main() -> None:
    parts = ["quiet", "projects", "entries", "events", "history", "memory", "claims", "pages"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts, help="one part; may be repeated")
    parser.add_argument("--runs", type=int, default=3, help="how many runs each median is of")
    parser.add_argument("--repositories", type=int, default=500, help="the larger number in the part `projects`")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the homes here, and leave them for a profiler")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(__file__).parents[2], quiet=2, rx=re.compile(r"/\."))  # as an install would
    print(f"{arguments.clock} time of whole processes, median of {arguments.runs} or more, {os.cpu_count()} cores\n")
    print("| first; second | first | second | ratio | limit | peak memory |\n|---|---|---|---|---|---|")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench((arguments.keep or Path(scratch)).absolute(), arguments.runs, arguments.repositories)
        for part in arguments.only or parts:
            for row in getattr(bench, part)():
                print(row.line(arguments.clock), flush=True)
                rows.append(row)
    sys.exit(not all(row.holds(arguments.clock) for row in rows))


if __name__ == "__main__":
    main()
