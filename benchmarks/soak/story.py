"""The order of a soak: a first quiet night, stormy ones, calm ones until every plot has ended, and a last quiet one."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from random import Random
from typing import NamedTuple

from benchmarks.soak import note, plots, promises, weather
from benchmarks.soak.night import Nights
from benchmarks.soak.owner import Days, Owner
from benchmarks.soak.plots import Plot
from benchmarks.soak.weather import CALM, Clock, Weather
from benchmarks.soak.world import Run, World

CONVERGES = "every trouble comes to an end"
ANSWERS = "a command's answer is true"
_NIGHTS_A_ROUND = 15
_LAST_NIGHTS_WITH_NO_NEW_PLOT = 4
_LONGEST_PLOT = 25
_ENDED = object()


class Breach(NamedTuple):
    run: int
    night: str
    promise: str
    how: str


class _Playing(NamedTuple):
    plot: Plot
    days: Days
    since: int


class Story:
    def __init__(self, world: World, seed: int) -> None:
        self.breaches: list[Breach] = []
        self._world = world
        self._owner = Owner(world)
        self._nights = Nights(world)
        self._dealer = Random(f"plots {seed}")
        self._storms = weather.storms(Random(f"storms {seed}"))
        self._clock = Clock(world.desk.now, Random(f"clock {seed}"))
        self._playing: list[_Playing] = []
        self._day = 0

    def play(self, nights: int) -> Iterator[Run]:
        """Yield each run once it is judged. The owner has not yet begun the next day."""
        yield self._quiet_night()
        calendar = self._calendar(nights)
        for night in range(nights):
            self._live_day(calendar[night])
            yield from self._stormy_night()
        while self._live_day([]):
            yield self._calm_night()
        yield self._calm_night()  # This one tells of the owner's last day.
        yield self._quiet_night()

    def _calendar(self, nights: int) -> dict[int, list[Plot]]:
        """Return the plots that begin before each night. Each round has its own share of the nights."""
        rounds = max(1, nights // _NIGHTS_A_ROUND)
        share = max(1, (nights - _LAST_NIGHTS_WITH_NO_NEW_PLOT) // rounds)
        calendar = defaultdict(list)
        for number in range(rounds):
            for plot in plots.deal(list(self._world.repositories.values()), self._dealer):
                first = number * share
                calendar[first if plot.kind == "chore" else first + self._dealer.randrange(share)].append(plot)
        return calendar

    def _live_day(self, new: list[Plot]) -> bool:
        """Move each plot on by a day, and return whether any goes on."""
        self._day += 1
        self._owner.wake()
        self._playing += [_Playing(plot, plots.begin(self._owner, plot), self._day) for plot in new]
        for playing in list(self._playing):
            plot = playing.plot
            is_overdue = self._day - playing.since > _LONGEST_PLOT
            if is_overdue:
                self._break(CONVERGES, f"the {plot.kind} in {plot.repository.name} ({plot.name}) has no end")
            if is_overdue or next(playing.days, _ENDED) is _ENDED:
                self._playing.remove(playing)
        while self._owner.lies:
            self._break(ANSWERS, self._owner.lies.pop())
        return bool(self._playing)

    def _stormy_night(self) -> Iterator[Run]:
        """Run a night in the next weather. After every other blow, it is run again."""
        desk = self._world.desk
        yesterday = desk.now
        desk.now = self._clock.next_night(stormy=True)
        self._world.tally["jumps of the clock: back"] += desk.now <= yesterday
        self._world.tally["jumps of the clock: ahead"] += (desk.now - yesterday).days > 1
        run = self._run(next(self._storms))
        yield run
        if run.blow and sum(bool(each.blow) for each in self._world.runs) % 2:
            desk.now += timedelta(minutes=30)
            yield self._run(CALM)

    def _calm_night(self) -> Run:
        self._world.desk.now = self._clock.next_night(stormy=False)
        return self._run(CALM)

    def _quiet_night(self) -> Run:
        run = self._calm_night()
        claims = note.read(run.told["note"]) if run.told else []
        if run.children or run.before != run.after or not any(claim.kind == "quiet" for claim in claims):
            self._break(CONVERGES, "with nothing left to do, the night is not a quiet one")
        return run

    def _run(self, sky: Weather) -> Run:
        world = self._world
        run = self._nights.run(sky)
        for promise, how in promises.broken(world, run):
            self._break(promise, how)
        for child in run.children if run.whole else ():  # An act that a blow may have cut off is played again.
            del world.case_of(child).acts[:1]
        return run

    def _break(self, promise: str, how: str) -> None:
        run = self._world.runs[-1]
        if not any((each.promise, each.how) == (promise, how) for each in self.breaches):
            self.breaches.append(Breach(run.number, run.night, promise, how))
