"""Splits a window of the trace into runs, and finds what still holds after the last of them.

One night may have several runs: one that was killed and its rerun, for example. What a later run made good is left out.
"""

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

# A try with one of these outcomes shows that its worker could be used.
_OUTCOMES_OF_REAL_WORK = ("verified", "fruitless", "escalated")

_OutageKey = tuple[str, str | None, str | None]  # reason, project, worker
_RefusalKey = tuple[str, str, str | None]  # reason, verb, project


class TracedRun(Struct):
    """The events of one run of `night`. If `night` is None, they are those of the day between two runs."""

    night: str | None = None
    events: list[AnyEvent] = []
    closed: NightClosed | None = None

    @property
    def finished(self) -> bool:
        """Whether the run reached its end with no failure."""
        return self.closed is not None and self.closed.failure is None


def split(window: Window) -> list[TracedRun]:
    """Return the window's runs and the days between them, oldest first. The window's own night always has a run."""
    runs = [TracedRun()]
    for event in window.events:
        if isinstance(event, NightOpened):
            runs.append(TracedRun(event.night))
        elif isinstance(event, NightClosed):
            runs[-1].night = event.night
            runs[-1].closed = event
            runs.append(TracedRun())
        else:
            runs[-1].events.append(event)
    if all(run.night != window.night for run in runs):
        runs.append(TracedRun(window.night))
    return runs


def openings(window: Window) -> list[NightOpened]:
    """Return the opening event of each run of the window's own night."""
    return [event for event in window.events if isinstance(event, NightOpened) and event.night == window.night]


def count_missed_nights(window: Window, runs: list[TracedRun]) -> int:
    """Return how many nights since the previous one were never opened, not counting holidays."""
    if window.previous is None:
        return 0
    previous = window.latest or window.previous.night
    opened = {run.night for run in runs if run.night and previous < run.night < window.night}
    excused: Counter[str] = Counter()
    for event in window.events:
        if isinstance(event, NightOpened):
            excused[event.night] = max(excused[event.night], event.excused)
    nights_between = (date.fromisoformat(window.night) - date.fromisoformat(previous)).days - 1
    return max(0, nights_between - len(opened) - excused.total())


def scans(runs: list[TracedRun]) -> Iterator[Scanned]:
    return (event for run in runs for event in run.events if isinstance(event, Scanned))


def outages(runs: list[TracedRun]) -> Counter[_OutageKey]:
    """Count the outages by reason, project and worker, leaving out those that a later run shows to be over.

    An outage that several runs met counts as often as in the run that met it most.
    """
    counts: Counter[_OutageKey] = Counter()
    recurring = {event.reason for run in runs for event in _outages_of(run) if event.recurs}
    for run in runs:
        projects, workers = _usable_at_end(run)
        for reason, project, worker in list(counts):
            # Every full run reports a recurring outage again, so an earlier report of it can go.
            would_have_recurred = reason in recurring and bool(projects) and run.finished
            if project in projects or worker in workers or would_have_recurred:
                del counts[reason, project, worker]
        counts |= Counter((event.reason, event.project, event.worker) for event in _outages_of(run))
    return counts


def _outages_of(run: TracedRun) -> Iterator[Outage]:
    return (event for event in run.events if isinstance(event, Outage))


def _usable_at_end(run: TracedRun) -> tuple[set[str | None], set[str | None]]:
    """Return the projects that the run scanned and the workers that it used, if they had no outage afterwards."""
    projects: set[str | None] = set()
    workers: set[str | None] = set()
    for event in run.events:
        if isinstance(event, Scanned):
            projects.add(event.project)
        elif isinstance(event, Written) and event.attempt and event.attempt.outcome in _OUTCOMES_OF_REAL_WORK:
            workers.add(event.attempt.worker)
        elif isinstance(event, Outage):
            projects.discard(event.project)
            workers.discard(event.worker)
    return projects, workers


def refusals(runs: list[TracedRun]) -> Counter[_RefusalKey]:
    """Count the refusals by reason, verb and project, leaving out stale writes that were then made after all.

    A refusal that several runs met counts as often as in the run that met it most.
    """
    written_later: set[tuple[str, str | None]] = set()
    counts_newest_first = []
    for run in reversed(runs):
        refused = []
        for event in reversed(run.events):
            if isinstance(event, Written):
                written_later.add((event.actor, event.entry.id))
            elif isinstance(event, Refusal):
                made_after_all = event.stale and (event.actor, event.entry) in written_later
                if not made_after_all:
                    refused.append((event.reason, event.verb, event.project))
        counts_newest_first.append(Counter(reversed(refused)))
    counts: Counter[_RefusalKey] = Counter()
    for run_counts in reversed(counts_newest_first):
        counts |= run_counts
    return counts


def limits(runs: list[TracedRun]) -> list[Limited]:
    """Return the limits that left entries untried, in the last run that finished or in any run since."""
    reached: dict[tuple[str, str | None], Limited] = {}
    for run in runs:
        if run.finished:
            reached.clear()
        left: Counter[tuple[str, str | None]] = Counter()  # The queue and the chores each count their own.
        for event in run.events:
            if isinstance(event, Limited):
                key = (event.limit, event.project)
                left[key] += event.left
                reached[key] = structs.replace(event, left=left[key])
    return [limit for limit in reached.values() if limit.left]


def sightings(runs: list[TracedRun]) -> list[tuple[str, Sighting]]:
    """Return the reported findings at each project's latest commit, each with its project, new ones first.

    A finding that was new to any of the runs is new.
    """
    commits: dict[str, str] = {}
    by_project: dict[str, dict[tuple[str, str, str, int], Sighting]] = {}
    ever_new = set()
    for scan in scans(runs):
        if commits.get(scan.project) != scan.commit:
            commits[scan.project] = scan.commit
            by_project[scan.project] = {}
        for sighting in scan.reported:
            by_project[scan.project][sighting.cls, sighting.file, sighting.subject, sighting.line] = sighting
            if sighting.new:
                ever_new.add((scan.project, sighting.cls, sighting.file, sighting.subject))
    found = []
    for project, latest in by_project.items():
        for sighting in latest.values():
            is_new = (project, sighting.cls, sighting.file, sighting.subject) in ever_new
            found.append((project, structs.replace(sighting, new=is_new)))
    return sorted(found, key=lambda pair: not pair[1].new)
