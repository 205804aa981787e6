"""Which entries are ready, kept up from batch to batch at a cost that follows the changes and not the queue."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from copy import copy
from datetime import datetime

from fleet.home import Home
from gate.model.entry import Entry
from gate.policy import plan
from gate.policy.revising import review_or_revised
from gate.storage.batch import Batch
from gate.storage.folder_watch import FolderWatch


class ReadyEntries:
    """The open entries in memory, and what could make each ready: another entry, a lock, or the time.

    An assignment to one of `workers` does not keep an entry from being ready.
    """

    def __init__(self, home: Home, workers: Container[str]) -> None:
        self._watch = FolderWatch(home.queue, home.closed)
        self._workers = workers
        self._last_look: datetime | None = None
        self._unsure_ids: set[str] = set()
        self._entries: dict[str, Entry] = {}
        self._dependents: dict[str, set[str]] = defaultdict(set)  # by the id that they come after
        self._lock_seekers: dict[str, set[str]] = defaultdict(set)  # by project, as are the next two
        self._lock_holders: dict[str, dict[str, Entry]] = defaultdict(dict)
        self._branches: dict[str, Counter[str]] = defaultdict(Counter)
        self._freed_projects: set[str] = set()
        self._alarms: list[tuple[datetime, str]] = []  # a heap of the ends of snoozes and assignments

    def take_freed_projects(self) -> set[str]:
        """Return the projects that have lost a branch in review since the last call."""
        freed_projects = self._freed_projects
        self._freed_projects = set()
        return freed_projects

    def open_reviews(self, project: str) -> int:
        """Return how many of the project's branches are in review, or being revised."""
        return len(self._branches[project])

    def look_again_at(self, id: str) -> None:
        """Make the next `changes` read this entry, and report it."""
        self._unsure_ids.add(id)

    def changes(self, batch: Batch) -> dict[str, Entry | None]:
        """Return, by id, each entry that may stand otherwise than at the last call. It is None unless it is ready."""
        changed_names = self._watch.changed_names()
        clock_went_back = self._last_look is not None and batch.now < self._last_look
        self._last_look = batch.now
        if changed_names is None or clock_went_back:
            affected_ids = self._take_all(batch)
        else:
            changed_ids = {name.removesuffix(".md") for name in changed_names if name.endswith(".md")}
            affected_ids = self._take(batch, changed_ids | self._unsure_ids | batch.writes.changes.keys())
        self._unsure_ids = set(batch.writes.changes)  # The batch may yet be thrown away.
        while self._alarms and self._alarms[0][0] <= batch.now:
            _, id = heapq.heappop(self._alarms)
            affected_ids.add(id)
        return {id: self._if_ready(batch, id) for id in affected_ids}

    def _take_all(self, batch: Batch) -> set[str]:
        """Replace all that is known by a listing. Return the ids that were known, and those that are now."""
        former_ids = set(self._entries)
        for known in (self._entries, self._dependents, self._lock_seekers, self._lock_holders, self._branches):
            known.clear()
        self._alarms.clear()
        for entry in batch.listing().entries.values():
            self._add(entry, batch.now)
        return former_ids | self._entries.keys()

    def _take(self, batch: Batch, ids: Iterable[str]) -> set[str]:
        """Read these entries again. Return their ids, and those of the entries whose readiness may depend on them."""
        affected_ids = set()
        for id in sorted(ids):
            old = self._entries.get(id)
            new = read_open_entry(batch, id)
            affected_ids.add(id)
            if old is None or new is None:
                affected_ids |= self._dependents[id]
            if old == new:
                continue
            if old:
                self._remove(old)
            if new:
                self._add(new, batch.now)
            for entry in (old, new):
                if entry and plan.holds_locks(entry):
                    affected_ids |= self._lock_seekers[entry.project]
        return affected_ids

    def _add(self, entry: Entry, now: datetime) -> None:
        entry = copy(entry)  # A verb changes the batch's own in place.
        self._entries[entry.id] = entry
        for other_id in entry.after:
            self._dependents[other_id].add(entry.id)
        if plan.holds_locks(entry):
            self._lock_holders[entry.project][entry.id] = entry
        elif entry.locks and not entry.needs:
            self._lock_seekers[entry.project].add(entry.id)
        review = review_or_revised(entry)
        if review:
            self._branches[entry.project][review.branch] += 1
        for end in (entry.snoozed, entry.assignment.until if entry.assignment else None):
            if end and end > now:
                heapq.heappush(self._alarms, (end, entry.id))

    def _remove(self, entry: Entry) -> None:
        del self._entries[entry.id]
        for other_id in entry.after:
            self._dependents[other_id].discard(entry.id)
        self._lock_holders[entry.project].pop(entry.id, None)
        self._lock_seekers[entry.project].discard(entry.id)
        review = review_or_revised(entry)
        if review:
            branches = self._branches[entry.project]
            branches[review.branch] -= 1
            if not branches[review.branch]:
                del branches[review.branch]
                self._freed_projects.add(entry.project)

    def _if_ready(self, batch: Batch, id: str) -> Entry | None:
        entry = self._entries.get(id)
        if entry is None:
            return None
        lock_holders = self._lock_holders[entry.project].values()
        return None if plan.why_not_ready(entry, lock_holders, batch, self._workers) else entry


def read_open_entry(batch: Batch, id: str) -> Entry | None:
    """Return an entry as its file has it, or None if a listing would leave it out."""
    try:
        entry_file = batch.find_readable(id)
    except OSError:
        return None
    return entry_file.entry if entry_file and entry_file.entry.is_open else None
