"""Which entries are ready to be worked, and in which order. These are pure functions of entries."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from fleet import clock
from gate.model.entry import Entry, state_in_words
from gate.model.events import State
from gate.policy.expiry import has_run_out
from gate.policy.locks import LockSet, shared_lock

StateOf = Callable[[str], State | None]


class QueueState(Protocol):
    """What planning needs besides the open entries: the time, and the state of any entry. A `Batch` is one."""

    now: datetime

    def state_of(self, id: str) -> State | None: ...


class Obstacle(NamedTuple):
    """What keeps an entry from being ready. `why` is the rest of a sentence about it, and may name `other_id`."""

    cause: Literal["state", "snooze", "assignment", "entry", "lock"]
    why: str
    other_id: str | None = None


_OUT_OF_TRIES_REASONS = ("fruitless", "interrupted", "unsafe")


class Plan(Struct):
    """What `nightdesk plan` prints. The lists hold entry ids, and `waits` says why each is not ready.

    `serial_s` adds up all estimates, and `critical_s` those on the longest chain of dependencies.
    """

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


def urgency_key(entry: Entry) -> tuple[int, str]:
    """Return the sort key that puts the most urgent entry first."""
    return (entry.priority, entry.id)


def assigned_worker(entry: Entry, now: datetime) -> str | None:
    """Return the worker to whom the entry is assigned, unless the assignment has run out."""
    if entry.assignment and not has_run_out(entry.assignment, now):
        return entry.assignment.to
    return None


def find_obstacle(
    entry: Entry, busy: Iterable[Entry], queue: QueueState, workers: Container[str] = ()
) -> Obstacle | None:
    """Return what keeps the entry from being ready, or None if it is ready.

    The `busy` entries hold their locks. An assignment to one of `workers` does not stand in the way.
    """
    if entry.kind == "proposal":
        return Obstacle("state", "is a proposal, which is not worked until it is ranked")
    if entry.state != "pending":
        return Obstacle("state", f"is held by {entry.holder}" if entry.lease else f"is {state_in_words(entry.state)}")
    if entry.needs:
        return Obstacle("state", f"needs the owner: {entry.why}")
    if entry.snoozed and entry.is_snoozed(queue.now):
        return Obstacle("snooze", f"is snoozed until {entry.snoozed:%Y-%m-%d}")
    if entry.assignment:
        worker = assigned_worker(entry, queue.now)
        if worker and worker not in workers:
            return Obstacle("assignment", f"is assigned to {worker}")
    for other_id in entry.after:
        state = queue.state_of(other_id)
        if state != "done":
            return Obstacle("entry", f"comes after {other_id}, which is {state_in_words(state)}", other_id)
    return _find_lock_holder(entry, busy) if entry.locks else None


def why_not_ready(entry: Entry, busy: Iterable[Entry], queue: QueueState, workers: Container[str] = ()) -> str | None:
    """Return the words of `find_obstacle`, or None if the entry is ready."""
    obstacle = find_obstacle(entry, busy, queue, workers)
    return obstacle.why if obstacle else None


def is_stuck(entry: Entry) -> bool:
    """Whether the entry's tries have failed, and none has made a review since."""
    has_failed = entry.fruitless > 0 or entry.repair_failed or entry.reason in _OUT_OF_TRIES_REASONS
    return has_failed and entry.state in ("pending", "in_progress")


def holds_locks(entry: Entry) -> bool:
    """Whether the entry has locks, and is in a state in which they keep others out."""
    return bool(entry.locks) and entry.state in ("in_progress", "review")


def _find_lock_holder(entry: Entry, busy: Iterable[Entry]) -> Obstacle | None:
    for other in busy:
        lock = shared_lock(entry, other)
        if lock:
            return Obstacle("lock", f"shares the lock on {lock} with {other.id}", other.id)
    return None


def ready(entries: Collection[Entry], queue: QueueState, workers: Container[str] = ()) -> list[Entry]:
    """Return the entries that can be claimed now, the most urgent first."""
    busy = busy_by_project(entries)
    workable = [entry for entry in entries if not why_not_ready(entry, busy[entry.project], queue, workers)]
    return sorted(workable, key=urgency_key)


def without_lock_conflicts(entries: Iterable[Entry]) -> list[Entry]:
    """Return those entries that can be held at the same time. Of two that share a lock, the earlier is kept."""
    chosen = []
    locks = LockSet()
    for entry in entries:
        if not locks.overlaps(entry):
            locks.add(entry)
            chosen.append(entry)
    return chosen


def dependency_order(entries: Mapping[str, Entry]) -> list[Entry]:
    """Return the entries as one worker would do them: the most urgent whose dependencies are done, each time.

    Entries in or behind a cycle are left out.
    """
    unmet_count = dict.fromkeys(entries, 0)
    dependents = defaultdict(list)
    for entry in entries.values():
        for other_id in entry.after:
            if other_id in entries:
                unmet_count[entry.id] += 1
                dependents[other_id].append(entry)
    available = sorted(urgency_key(entry) for entry in entries.values() if unmet_count[entry.id] == 0)
    ordered = []
    while available:
        _, id = heapq.heappop(available)
        ordered.append(entries[id])
        for dependent in dependents[id]:
            unmet_count[dependent.id] -= 1
            if unmet_count[dependent.id] == 0:
                heapq.heappush(available, urgency_key(dependent))
    return ordered


def find_cycle(after: Mapping[str, list[str]]) -> str | None:
    """Return one cycle among these dependencies, as `a -> b -> a`, or None if there is none."""
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        return " -> ".join(reversed(error.args[1]))
    return None


def dependency_faults(entries: Mapping[str, Entry], state_of: StateOf) -> list[str]:
    """Return a message for each dependency that can never be met. Only a hand edit can make one."""
    dependent_ids = sorted(id for id, entry in entries.items() if entry.after)
    after = {id: entries[id].after for id in dependent_ids}
    messages = []
    for id, others in after.items():
        for other in others:
            if state_of(other) is None:
                messages.append(f"queue/{id}.md: it comes after {other}, which is missing or unreadable")
    # An entry can be in a cycle only if it comes after one that has dependencies itself.
    suspects = {id: others for id, others in after.items() if not after.keys().isdisjoint(others)}
    while cycle := find_cycle(suspects):
        members = cycle.split(" -> ")
        messages.append(f"queue/{members[0]}.md: its 'after' makes a cycle, {cycle}")
        suspects = {id: others for id, others in suspects.items() if id not in members}
    return messages


def build_plan(entries: Mapping[str, Entry], queue: QueueState, done: Iterable[str]) -> Plan:
    """Return the plan for these open entries, without the proposals. `done` holds the ids of finished entries."""
    tasks = {id: entry for id, entry in entries.items() if entry.kind == "task"}
    ordered = dependency_order(tasks)
    ordered_ids = [entry.id for entry in ordered]
    stuck_in_cycles = [tasks[id] for id in sorted(tasks.keys() - ordered_ids)]
    critical_s, critical_path = _critical_path(ordered)
    plan = Plan(
        order=ordered_ids,
        ready=[],
        blocked=[],
        exhausted=[],
        running=[],
        done=sorted(done),
        serial_s=sum(map(_seconds_left, ordered)),
        critical_s=critical_s,
        critical_path=critical_path,
        unestimated=[entry.id for entry in ordered if not entry.estimate and entry.state != "review"],
        waits={},
    )
    busy = busy_by_project(tasks.values())
    for entry in ordered + stuck_in_cycles:
        why = why_not_ready(entry, busy[entry.project], queue)
        if why:
            plan.waits[entry.id] = why
        if entry.state != "pending":
            plan.running.append(entry.id)
        elif entry.reason in _OUT_OF_TRIES_REASONS:
            plan.exhausted.append(entry.id)
        elif why:
            plan.blocked.append(entry.id)
        else:
            plan.ready.append(entry.id)
    return plan


def _critical_path(ordered: list[Entry]) -> tuple[float, list[str]]:
    """Return the seconds and the ids of the chain of dependencies that takes longest."""
    finish_s: dict[str, float] = {}
    slowest_dependency: dict[str, str | None] = {}
    for entry in ordered:
        dependencies = [id for id in entry.after if id in finish_s]
        slowest = max(dependencies, key=lambda id: finish_s[id], default=None)
        start_s = finish_s[slowest] if slowest else 0
        slowest_dependency[entry.id] = slowest
        finish_s[entry.id] = start_s + _seconds_left(entry)
    path = []
    last = max(finish_s, key=lambda id: finish_s[id], default=None)
    while last:
        path.append(last)
        last = slowest_dependency[last]
    return max(finish_s.values(), default=0), path[::-1]


def _seconds_left(entry: Entry) -> float:
    return round(clock.seconds(entry.estimate)) if entry.estimate and entry.state != "review" else 0


def busy_by_project(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Return the entries that hold locks. A project that has none gives an empty list."""
    busy = defaultdict(list)
    for entry in entries:
        if holds_locks(entry):
            busy[entry.project].append(entry)
    return busy
