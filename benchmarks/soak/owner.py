"""The owner's day: breaking things, and answering the desk."""

from collections import defaultdict
from random import Random
from typing import get_args

from benchmarks.soak.desk import Entry
from benchmarks.soak.faults import Fault, Kind
from benchmarks.soak.repository import Repository
from benchmarks.soak.world import Moment, World

_ON_A_REVIEW = {"wait": 30, "merge": 22, "by hand": 12, "squash": 10, "drop": 7, "retry": 6, "reject": 6, "reword": 7}
_ON_A_DECISION = {"wait": 45, "retry": 30, "drop": 15, "mend": 10}
_FAULTS_A_DAY = 1 / 12  # for each repository


class Owner:
    def __init__(self, world: World, chance: Random) -> None:
        self._world = world
        self._chance = chance
        self._unshared: dict[str, Repository] = {}

    def work(self) -> None:
        """A day on which faults arrive, and the owner does with each thing whatever comes to mind."""
        if self._world.runs:
            moment = self._world.runs[-1].after
            for entries in _reviews(moment):
                self._review(entries, moment)
            for entry in moment.queue.values():
                self._ponder(entry, moment)
        for _ in range(self._chance.randint(1, 1 + round(2 * _FAULTS_A_DAY * len(self._world.repositories)))):
            self._plant()
        while self._unshared:
            self._unshared.popitem()[1].share()

    def settle(self) -> None:
        """A day on which every review is merged, and every question is answered with `drop`."""
        moment = self._world.runs[-1].after
        for entries in _reviews(moment):
            self._decide("merge", entries[0])
        for entry in moment.queue.values():
            if entry.reason:
                self._decide("drop", entry)

    def _review(self, entries: list[Entry], moment: Moment) -> None:
        entry, wish = self._chance.choice(entries), self._draw(_ON_A_REVIEW)
        fault, branch, sight = self._world.faults[entry.fault], entry.branch or "", moment.sights[entry.project]
        if fault.repository.hosted and not entry.url and self._chance.random() < 0.6:
            wish = "drop"  # The desk may not know that it has opened a request.
        if wish in ("merge", "drop", "retry"):
            self._decide(wish, entry)
        elif wish == "reword" and not self._world.is_mended(fault, moment):
            self._edit(fault).reword(len(self._world.runs))
        elif wish in ("by hand", "squash") and branch in sight.branches:
            fault.repository.merge(branch, squash=wish == "squash")
            self._world.tally["merges by hand"] += 1
        elif wish == "reject" and branch in sight.branches:
            fault.repository.reject(branch)
            self._world.tally["reviews closed by hand"] += 1
            for other in entries:
                self._world.faults[other.fault].rejected = True

    def _ponder(self, entry: Entry, moment: Moment) -> None:
        fault = self._world.faults[entry.fault]
        if entry.reason:
            wish = self._draw(_ON_A_DECISION)
        else:
            wish = "mend" if entry.state == "pending" and self._chance.random() < 0.05 else "wait"
        if wish == "mend":
            self._edit(fault).mend()
        elif wish != "wait":
            self._decide(wish, entry)
        elif fault.kind != "task" and self._chance.random() < 0.005 and self._is_over(fault, moment):
            self._edit(fault).come_back()
            self._world.tally["faults that came back"] += 1

    def _is_over(self, fault: Fault, moment: Moment) -> bool:
        states = [entry.state for entry in moment.queue.values() if entry.fault == fault.name]
        return states == ["done"] * fault.arrivals

    def _plant(self) -> None:
        """A few repositories get most of the faults, so that their reviews pile up and share branches."""
        world, chance, repositories = self._world, self._chance, list(self._world.repositories.values())
        weights = [6 if index < 2 else 2 if each.hosted else 1 for index, each in enumerate(repositories)]
        weights[-1] = 6
        name, repository = f"fault-{len(world.faults) + 1}", chance.choices(repositories, weights)[0]
        fault = world.faults[name] = Fault(
            name, chance.choice(get_args(Kind)), repository, chance.choice([0, 0.4, 0.9])
        )
        self._edit(fault).plant()
        if fault.kind == "task":
            fault.retry_safe = chance.random() > 0.15
            terms = ["--project", repository.name, "--title", f"answer {name}", "--verify", f"sh {fault.test}"]
            if not world.desk.ask("add", *terms, *([] if fault.retry_safe else ["--no-retry"])):
                raise RuntimeError(f"the desk would not add {name}")

    def _edit(self, fault: Fault) -> Fault:
        """The owner starts from the latest base, and pushes once, at the end of the day."""
        if fault.repository.name not in self._unshared:
            fault.repository.pull()
        self._unshared[fault.repository.name] = fault.repository
        return fault

    def _decide(self, answer: str, entry: Entry) -> None:
        world = self._world
        if world.desk.ask("decide", answer, entry.id):
            world.tally[f"answers of {answer}"] += 1
            world.faults[entry.fault].rejected |= answer == "drop"
            if answer == "retry":
                world.retried[entry.id] = len(world.runs)

    def _draw(self, odds: dict[str, int]) -> str:
        return self._chance.choices(list(odds), list(odds.values()))[0]


def _reviews(moment: Moment) -> list[list[Entry]]:
    branches = defaultdict(list)
    for entry in moment.queue.values():
        if entry.state == "review":
            branches[entry.project, entry.branch].append(entry)
    return list(branches.values())
