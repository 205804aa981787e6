"""A window as a series of runs: how each ended, and what still holds after the last."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from msgspec import Struct, structs

from gate.model.events import (
    AnyEvent,
    Limited,
    NightClosed,
    NightOpened,
    Outage,
    Refusal,
    Scanned,
    Sighting,
    Window,
    Written,
)

_REAL_TRIES = ("verified", "fruitless", "escalated")


class Run(Struct):
    """One run's events. With no `night`, those of the day between two runs."""

    night: str | None = None
    events: list[AnyEvent] = []
    closed: NightClosed | None = None

    @property
    def finished(self) -> bool:
        return self.closed is not None and self.closed.failure is None


def split(window: Window) -> list[Run]:
    runs = [Run()]
    for event in window.events:
        if isinstance(event, NightOpened):
            runs.append(Run(event.night))
        elif isinstance(event, NightClosed):
            runs[-1].night, runs[-1].closed = event.night, event
            runs.append(Run())
        else:
            runs[-1].events.append(event)
    if all(run.night != window.night for run in runs):
        runs.append(Run(window.night))
    return runs


def openings(window: Window) -> list[NightOpened]:
    """How each run of the window's own night began."""
    return [event for event in window.events if isinstance(event, NightOpened) and event.night == window.night]


def missed(window: Window, runs: list[Run]) -> int:
    """How many nights since the previous one were never opened, holidays apart."""
    if window.previous is None:
        return 0
    first, last = window.latest or window.previous.night, window.night
    opened = {run.night for run in runs if run.night and first < run.night < last}
    excused: Counter[str] = Counter()
    for event in window.events:
        if isinstance(event, NightOpened):
            excused[event.night] = max(excused[event.night], event.excused)
    between = (date.fromisoformat(last) - date.fromisoformat(first)).days - 1
    return max(0, between - len(opened) - excused.total())


def scans(runs: list[Run]) -> Iterator[Scanned]:
    return (event for run in runs for event in run.events if isinstance(event, Scanned))


def outages(runs: list[Run]) -> Counter[tuple[str, str | None, str | None]]:
    """Counts by reason, project and worker, without those that a later run shows to be over."""
    standing: Counter[tuple[str, str | None, str | None]] = Counter()
    recurring = {e.reason for run in runs for e in run.events if isinstance(e, Outage) and e.recurs}
    for run in runs:
        reached: set[str | None] = set()
        worked: set[str | None] = set()
        for event in run.events:
            if isinstance(event, Scanned):
                reached.add(event.project)
            elif isinstance(event, Written) and event.attempt and event.attempt.outcome in _REAL_TRIES:
                worked.add(event.attempt.worker)
            elif isinstance(event, Outage):
                reached.discard(event.project)
                worked.discard(event.worker)
        for reason, project, worker in list(standing):
            if project in reached or worker in worked or (reason in recurring and reached and run.finished):
                del standing[reason, project, worker]
        standing |= Counter((e.reason, e.project, e.worker) for e in run.events if isinstance(e, Outage))
    return standing


def refusals(runs: list[Run]) -> Counter[tuple[str, str, str | None]]:
    """Counts by reason, verb and project, without the stale writes that were then made after all."""
    written: set[tuple[str, str | None]] = set()
    per_run = []
    for run in reversed(runs):
        news = []
        for event in reversed(run.events):
            if isinstance(event, Written):
                written.add((event.actor, event.entry.id))
            elif isinstance(event, Refusal) and not (event.stale and (event.actor, event.entry) in written):
                news.append((event.reason, event.verb, event.project))
        per_run.append(Counter(reversed(news)))
    counts: Counter[tuple[str, str, str | None]] = Counter()
    for run_counts in reversed(per_run):
        counts |= run_counts
    return counts


def limits(runs: list[Run]) -> list[Limited]:
    """The limits met by the last run that finished, or since."""
    met: dict[tuple[str, str | None], Limited] = {}
    for run in runs:
        if run.finished:
            met.clear()
        met.update({(e.limit, e.project): e for e in run.events if isinstance(e, Limited)})
    return [limit for limit in met.values() if limit.left]


def sightings(runs: list[Run]) -> list[tuple[str, Sighting]]:
    """Each project's sightings at its latest commit, new ones first. One that was new to any run is new."""
    commits: dict[str, str] = {}
    latest: dict[str, dict[tuple[str, str, str, int], Sighting]] = {}
    new = set()
    for scan in scans(runs):
        if commits.get(scan.project) != scan.commit:
            commits[scan.project], latest[scan.project] = scan.commit, {}
        latest[scan.project].update({(s.cls, s.file, s.subject, s.line): s for s in scan.reported})
        new |= {(scan.project, s.cls, s.file, s.subject) for s in scan.reported if s.new}
    found = [
        (project, structs.replace(s, new=(project, s.cls, s.file, s.subject) in new))
        for project, seen in latest.items()
        for s in seen.values()
    ]
    return sorted(found, key=lambda pair: not pair[1].new)
