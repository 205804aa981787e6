"""Workable entries, grouped so that the limits are asked once for each group and not for each entry."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from drain.schedule.limits import PlannedTry
from gate.model.entry import Entry
from gate.policy import plan


class Option(NamedTuple):
    """Someone who could try an entry, and what that try would be."""

    taker: str
    planned: PlannedTry


class Lane(NamedTuple):
    """What the entries of one group share. `options` has the first choice first."""

    project: str
    options: tuple[Option, ...]
    needs_approval: bool


class Lanes:
    """The entries of each lane, the most urgent first. A lane can be shut until its project has fewer reviews."""

    def __init__(self) -> None:
        self._entries: dict[Lane, list[Entry]] = defaultdict(list)
        self._places: dict[str, tuple[Lane, Entry]] = {}
        self._open: set[Lane] = set()
        self._shut: dict[str, set[Lane]] = defaultdict(set)

    def entries(self, lane: Lane) -> list[Entry]:
        return self._entries[lane]

    def add(self, entry: Entry, lane: Lane) -> None:
        insort(self._entries[lane], entry, key=plan.urgency_key)
        self._places[entry.id] = (lane, entry)
        self._open.add(lane)

    def discard(self, id: str) -> None:
        if id not in self._places:
            return
        lane, entry = self._places.pop(id)
        entries = self._entries[lane]
        del entries[bisect_left(entries, plan.urgency_key(entry), key=plan.urgency_key)]
        if not entries:
            self._open.discard(lane)
            self._shut[lane.project].discard(lane)

    def shut(self, lane: Lane) -> None:
        """Leave a lane out of `in_order`, until it gets an entry or its project is opened again."""
        self._open.discard(lane)
        self._shut[lane.project].add(lane)

    def open_again(self, project: str) -> None:
        self._open |= self._shut.pop(project, set())

    def in_order(self, turn: Callable[[str], float]) -> Iterator[Lane]:
        """Yield the open lanes in the order in which they are served.

        What needs approval goes first, and then the desk's own work. Children follow, from the project whose `turn`
        is lowest. Between equals, the queue's order decides.
        """

        def rank(lane: Lane) -> tuple[bool, bool, float, tuple[int, str]]:
            is_child = lane.options[0].planned.child
            first_entry = self._entries[lane][0]
            return (
                not lane.needs_approval,
                is_child,
                turn(lane.project) if is_child else 0,
                plan.urgency_key(first_entry),
            )

        yield from sorted(self._open, key=rank)
