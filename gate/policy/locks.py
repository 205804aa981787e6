"""Whether entries' locks overlap. A lock is a file or a folder in the entry's project."""

import posixpath
from collections.abc import Iterable, Iterator
from itertools import accumulate

from gate.model.entry import Entry, lock_covers


def shared_lock(entry: Entry, other: Entry) -> str | None:
    """Return a lock of `entry` that overlaps one of `other`, or None if none does."""
    if entry.project != other.project:
        return None
    for lock in entry.locks:
        for other_lock in other.locks:
            if lock_covers(lock, other_lock) or lock_covers(other_lock, lock):
                return lock
    return None


class LockSet:
    """The locks of many entries. Checking an entry against them takes no longer as they grow."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._locks: set[tuple[str, str]] = set()  # Both sets hold pairs of a project and a path.
        self._locks_and_parents: set[tuple[str, str]] = set()
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self._locks.update((entry.project, lock) for lock in entry.locks)
        self._locks_and_parents.update(_locks_and_parents(entry))

    def overlaps(self, entry: Entry) -> bool:
        """Whether a lock of the entry is in the set, lies above one that is, or lies below one."""
        if any((entry.project, lock) in self._locks_and_parents for lock in entry.locks):
            return True
        return not self._locks.isdisjoint(_locks_and_parents(entry))


def _locks_and_parents(entry: Entry) -> Iterator[tuple[str, str]]:
    """Yield each of the entry's locks, and every folder above one, with the project."""
    for lock in entry.locks:
        for path in [".", *accumulate(lock.split("/"), posixpath.join)]:
            yield entry.project, path
