"""The order of a soak: stormy nights, calm ones with the owner away, and calm ones with the owner back."""

from collections.abc import Iterator
from datetime import timedelta
from random import Random

from benchmarks.soak import promises, weather
from benchmarks.soak.night import Nights
from benchmarks.soak.owner import Owner
from benchmarks.soak.weather import CALM, Clock, Weather
from benchmarks.soak.world import Run, World

CONVERGES = "the queue converges"
_CALM_NIGHTS = 25


class Story:
    """`breaches` holds each promise that was broken and how, with the first run to do so."""

    def __init__(self, world: World, seed: int) -> None:
        self.breaches: dict[tuple[str, str], int] = {}
        self._world = world
        self._sky = Random(f"sky {seed}")  # Apart from the others, whose draws depend on where each blow fell.
        self._owner = Owner(world, Random(f"owner {seed}"))
        self._nights = Nights(world, Random(f"children {seed}"))
        self._clock = Clock(world.desk.now)

    def play(self, nights: int) -> Iterator[Run]:
        for _ in range(nights):
            yield from self._stormy_night()
        yield from self._until_no_child()
        yield from self._until_empty()

    def _stormy_night(self) -> Iterator[Run]:
        desk, tally = self._world.desk, self._world.tally
        self._owner.work()
        yesterday, desk.now = desk.now, self._clock.next_night(self._sky)
        tally["jumps of the clock, back"] += bool(self._world.runs) and desk.now <= yesterday
        tally["jumps of the clock, ahead"] += (desk.now - yesterday).days > 1
        sky = weather.storm(self._sky)
        yield self._run(sky)
        if self._sky.random() < (0.3 if sky.blow else 0.05):
            desk.now += timedelta(minutes=30)
            yield self._run(weather.storm(self._sky))

    def _until_no_child(self) -> Iterator[Run]:
        """With nobody to answer, the desk must run out of things to try: two nights in a row, so as to be sure."""
        for count in range(_CALM_NIGHTS):
            yield self._calm_night()
            if count and not any(run.children or self._is_repeat(run) for run in self._world.runs[-2:]):
                return
        self._break(CONVERGES, f"children are still started after {_CALM_NIGHTS} nights with no new fault")

    def _until_empty(self) -> Iterator[Run]:
        for _ in range(_CALM_NIGHTS):
            self._owner.settle()
            yield (run := self._calm_night())
            if not any(entry.is_open for entry in run.after.queue.values()):
                break
        else:
            self._break(CONVERGES, f"entries are still open after {_CALM_NIGHTS} days of answers")
        yield (run := self._calm_night())
        if run.children or run.before != run.after or not (run.told and run.told["note"].startswith("A quiet night")):
            self._break(CONVERGES, "the last night is not a quiet one")

    def _is_repeat(self, run: Run) -> bool:
        """A night whose name the wrong clock has used up starts no child, whatever is left to do."""
        return any(other.night == run.night for other in self._world.runs[: run.number])

    def _calm_night(self) -> Run:
        self._world.desk.now = self._clock.next_night(None)
        return self._run(CALM)

    def _run(self, sky: Weather) -> Run:
        run = self._nights.run(sky)
        for promise, how in promises.broken(self._world, run):
            self._break(promise, how)
        return run

    def _break(self, promise: str, how: str) -> None:
        self.breaches.setdefault((promise, how), len(self._world.runs) - 1)
