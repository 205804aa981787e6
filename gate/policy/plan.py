"""What is workable, and in which order. Pure functions of entries."""

import heapq
import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import accumulate
from operator import attrgetter
from typing import Protocol

from msgspec import Struct

from fleet import clock
from gate.model.entry import Entry, covers, spell_state
from gate.model.events import State
from gate.policy.expiry import has_run_out

StateOf = Callable[[str], State | None]


class Outlook(Protocol):
    """What is needed beside the open entries. A batch is one."""

    now: datetime

    def state_of(self, id: str) -> State | None: ...


_OUT_OF_TRIES = ("fruitless", "interrupted", "unsafe")


class Plan(Struct):
    order: list[str]
    ready: list[str]
    blocked: list[str]
    exhausted: list[str]
    running: list[str]
    done: list[str]
    serial_s: float
    critical_s: float
    critical_path: list[str]
    unestimated: list[str]
    waits: dict[str, str]


class Locks:
    """The locks of many entries, which cost no more to ask than those of one."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._held: set[tuple[str, str]] = set()
        self._held_within: set[tuple[str, str]] = set()
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self._held.update((entry.project, lock) for lock in entry.locks)
        self._held_within.update(_covering(entry))

    def admit(self, entry: Entry) -> bool:
        own = ((entry.project, lock) for lock in entry.locks)
        return self._held_within.isdisjoint(own) and self._held.isdisjoint(_covering(entry))


def rank(entry: Entry) -> tuple[int, str]:
    return (entry.priority, entry.id)


def addressee(entry: Entry, now: datetime) -> str | None:
    """The worker for whom an entry is being kept."""
    return entry.assignment.to if entry.assignment and not has_run_out(entry.assignment, now) else None


def obstacle(entry: Entry, busy: Iterable[Entry], outlook: Outlook, workers: Container[str] = ()) -> str | None:
    """Why `entry` is not workable, as the rest of a sentence about it. `busy` holds the locks.

    An assignment to one of `workers` is no obstacle.
    """
    if entry.kind == "proposal":
        return "is a proposal, which is not worked until it is ranked"
    if entry.state != "pending":
        return f"is held by {entry.holder}" if entry.lease else f"is {spell_state(entry.state)}"
    if entry.needs:
        return f"needs the owner: {entry.why}"
    if entry.snoozed and entry.is_snoozed(outlook.now):
        return f"is snoozed until {entry.snoozed:%Y-%m-%d}"
    if entry.assignment and (to := addressee(entry, outlook.now)) and to not in workers:
        return f"is assigned to {to}"
    for other_id in entry.after:
        if (state := outlook.state_of(other_id)) != "done":
            return f"comes after {other_id}, which is {spell_state(state)}"
    for other in busy if entry.locks else ():
        if other.project == entry.project and (lock := shared_lock(entry, other)):
            return f"shares the lock on {lock} with {other.id}"
    return None


def ready(entries: Collection[Entry], outlook: Outlook, workers: Container[str] = ()) -> list[Entry]:
    """The workable entries, next first."""
    busy = _busy_by_project(entries)
    workable = [entry for entry in entries if not obstacle(entry, busy[entry.project], outlook, workers)]
    return sorted(sorted(workable, key=attrgetter("id")), key=attrgetter("priority"))  # by rank, with no tuples made


def apart(entries: Iterable[Entry]) -> list[Entry]:
    """Those of one project's entries that can be held at once, earlier ones first."""
    held, locks = [], Locks()
    for entry in entries:
        if locks.admit(entry):
            locks.add(entry)
            held.append(entry)
    return held


def order(entries: Mapping[str, Entry]) -> list[Entry]:
    """Topological, one at a time. Entries in or behind a cycle are left out."""
    waiting = {id: sum(other in entries for other in entry.after) for id, entry in entries.items()}
    followers = defaultdict(list)
    for entry in entries.values():
        for other in entry.after:
            followers[other].append(entry)
    available = sorted(rank(entry) for id, entry in entries.items() if not waiting[id])
    ordered = []
    while available:
        _, id = heapq.heappop(available)
        ordered.append(entries[id])
        for follower in followers[id]:
            waiting[follower.id] -= 1
            if not waiting[follower.id]:
                heapq.heappush(available, rank(follower))
    return ordered


def cycle(after: Mapping[str, list[str]]) -> str | None:
    """One cycle among these dependencies, as `a -> b -> a`."""
    from graphlib import CycleError, TopologicalSorter

    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        return " -> ".join(reversed(error.args[1]))
    return None


def faults(entries: Mapping[str, Entry], state_of: StateOf) -> list[str]:
    """Dependencies that can never be met. Only a hand edit can make them."""
    after = {id: entries[id].after for id in sorted(id for id, entry in entries.items() if entry.after)}
    found = [
        f"queue/{id}.md: it comes after {other}, which is missing or unreadable"
        for id, others in after.items()
        for other in others
        if state_of(other) is None
    ]
    after = {id: others for id, others in after.items() if not after.keys().isdisjoint(others)}
    while after and (loop := cycle(after)):
        members = loop.split(" -> ")
        found.append(f"queue/{members[0]}.md: its 'after' makes a cycle, {loop}")
        after = {id: others for id, others in after.items() if id not in members}
    return found


def make(entries: Mapping[str, Entry], outlook: Outlook, done: Iterable[str]) -> Plan:
    tasks = {id: entry for id, entry in entries.items() if entry.kind == "task"}
    ordered = order(tasks)
    place = {entry.id: number for number, entry in enumerate(ordered)}
    plan = Plan([entry.id for entry in ordered], [], [], [], [], sorted(done), 0, 0, [], [], {})
    busy = _busy_by_project(tasks.values())
    for entry in sorted(tasks.values(), key=lambda entry: (place.get(entry.id, len(place)), entry.id)):
        if why := obstacle(entry, busy[entry.project], outlook):
            plan.waits[entry.id] = why
        if entry.state != "pending":
            plan.running.append(entry.id)
        elif entry.reason in _OUT_OF_TRIES:
            plan.exhausted.append(entry.id)
        else:
            (plan.blocked if why else plan.ready).append(entry.id)
    plan.unestimated = [entry.id for entry in ordered if not entry.estimate and entry.state != "review"]
    plan.serial_s = sum(map(_work_left, ordered))
    plan.critical_s, plan.critical_path = _critical(ordered)
    return plan


def _covering(entry: Entry) -> Iterator[tuple[str, str]]:
    """Each of its locks, and every folder above one."""
    for lock in entry.locks:
        for path in [".", *accumulate(lock.split("/"), posixpath.join)]:
            yield entry.project, path


def _critical(ordered: list[Entry]) -> tuple[float, list[str]]:
    ends: dict[str, float] = {}
    before: dict[str, str | None] = {}
    for entry in ordered:
        slowest = before[entry.id] = max((id for id in entry.after if id in ends), key=ends.__getitem__, default=None)
        ends[entry.id] = _work_left(entry) + (ends[slowest] if slowest else 0)
    path, last = [], max(ends, key=ends.__getitem__, default=None)
    while last:
        path.append(last)
        last = before[last]
    return max(ends.values(), default=0), path[::-1]


def _work_left(entry: Entry) -> float:
    return round(clock.seconds(entry.estimate)) if entry.estimate and entry.state != "review" else 0


def _busy_by_project(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    busy = defaultdict(list)
    for entry in entries:
        if entry.locks and entry.state in ("in_progress", "review"):
            busy[entry.project].append(entry)
    return busy


def shared_lock(entry: Entry, other: Entry) -> str | None:
    return next((a for a in entry.locks for b in other.locks if covers(a, b) or covers(b, a)), None)
