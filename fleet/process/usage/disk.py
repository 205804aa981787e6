"""Holding a job to its limits on disk space and files.

Asking a disk what it has left costs nothing, and walking folders costs much. So they are walked at leisure, unless the
disks have lost enough for the job to be past a limit.
"""

import os
import stat
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fleet.config.settings.limits import Limits, format_bytes, to_bytes
from fleet.disk import walk
from fleet.process.usage.breach import Breach
from fleet.process.usage.supply import Supply
from fleet.process.usage.survey import Survey

RESERVE_BYTES = 2 << 30
RESERVE_FILES = 50_000
_LEAST_BYTES = 4 << 20
_LEAST_FILES = 128
_TIGHT_BYTES = 1 << 30  # A job can write this much between two looks.
_CLOCK_STEP_NS = 20_000_000  # Files get their times from a coarse clock.


class _Amount(NamedTuple):
    bytes: int = 0
    files: int = 0

    def plus(self, other: "_Amount") -> "_Amount":
        return _Amount(self.bytes + other.bytes, self.files + other.files)

    def minus(self, other: "_Amount") -> "_Amount":
        return _Amount(self.bytes - other.bytes, self.files - other.files)

    def at_most(self, other: "_Amount") -> "_Amount":
        return _Amount(min(self.bytes, other.bytes), min(self.files, other.files))


class _Tally(NamedTuple):
    """`old` was in the job's own folder before it began. `new` is what it has written there, and `shared` elsewhere."""

    old: _Amount = _Amount()
    new: _Amount = _Amount()
    shared: _Amount = _Amount()
    is_blind: bool = False  # whether some folder could not be entered


class _Disk:
    """One file system that the job can write to."""

    def __init__(self, path: Path) -> None:
        self._path = path
        now = os.statvfs(path)
        free = now.f_bavail * now.f_frsize
        self.bytes = Supply(free=free, total=now.f_blocks * now.f_frsize, reserve=RESERVE_BYTES, least=_LEAST_BYTES)
        self.files = Supply(free=now.f_favail, total=now.f_files, reserve=RESERVE_FILES, least=_LEAST_FILES)

    def update(self) -> None:
        with suppress(OSError):
            now = os.statvfs(self._path)
            self.bytes.update(now.f_bavail * now.f_frsize)
            self.files.update(now.f_favail)


class DiskGauge:
    """Measures all that is in a job's `own` folder, and what it adds to the `shared` paths."""

    def __init__(self, limits: Limits, own: Path, shared: Sequence[Path]) -> None:
        self._most = _Amount(to_bytes(limits.disk), limits.files)
        self._own = own
        outside = {path.resolve() for path in shared if path.exists() and not path.is_relative_to(own)}
        self._shared = [path for path in outside if outside.isdisjoint(path.parents)]
        by_device = {path.stat().st_dev: path for path in (*self._shared, own)}
        self._disks = [_Disk(path) for path in by_device.values()]
        self._started_ns = time.time_ns() - _CLOCK_STEP_NS
        self._survey = Survey(self._measure, _Tally(), every_s=1)
        self._consumed_at_pass = _Amount()  # when the present pass began
        self._consumed_at_whole = _Amount()  # when the last finished one did
        self.is_suspect = False  # whether the disks have lost enough for the job to be past a limit

    @property
    def largest_file(self) -> int | None:
        """The size at which a file must stop growing, on a disk so tight that it could fill between two looks."""
        roomiest = max((disk.bytes for disk in self._disks), key=lambda supply: supply.room)
        return roomiest.room + roomiest.reserve // 2 if _LEAST_BYTES < roomiest.room < _TIGHT_BYTES else None

    def look(self, deleted_bytes: int) -> Breach | None:
        """Return the limit that the job is past. `deleted_bytes` are those of its open files that have no name."""
        self._update(deleted_bytes)
        if self.is_suspect or self._survey.is_due:
            self._advance(0.05 if self.is_suspect else 0.002)
        breach = self._judge(self._survey.partial, deleted_bytes) or self._judge(self._survey.whole, deleted_bytes)
        return breach or self._shortage()

    def last_look(self) -> Breach | None:
        """Return the limit that the job's files are past, now that it has ended."""
        self._update(0)
        self._survey.abandon()
        while not self._advance(0.005) and self.is_suspect and not self._judge(self._survey.partial, 0):
            pass
        return self._judge(self._survey.partial, 0) or self._shortage()

    def close(self) -> None:
        self._survey.abandon()

    def _shortage(self) -> Breach | None:
        stays_short = any(disk.bytes.stays_short or disk.files.stays_short for disk in self._disks)
        return Breach.of_machine("disk space") if stays_short else None

    def _advance(self, seconds: float) -> bool:
        is_finished = self._survey.advance(seconds)
        if is_finished:
            self._consumed_at_whole = self._consumed_at_pass
        return is_finished

    def _update(self, deleted_bytes: int) -> None:
        for disk in self._disks:
            disk.update()
        tally = self._survey.whole
        unexplained = self._consumed().minus(self._consumed_at_whole)
        most_used = tally.old.plus(self._taken(tally, deleted_bytes)).plus(unexplained)
        # Walking takes time, so the cause of a shortage must be known before that comes.
        is_halfway_to_short = any(
            unexplained.bytes > disk.bytes.spare or (disk.files.room and unexplained.files > disk.files.spare)
            for disk in self._disks
        )
        self.is_suspect = is_halfway_to_short or most_used.at_most(self._most) != most_used

    def _consumed(self) -> _Amount:
        # Some file systems, such as btrfs, do not count files. Each of theirs takes some hundred bytes.
        files = [disk.files.consumed if disk.files.room else disk.bytes.consumed // 256 for disk in self._disks]
        return _Amount(sum(disk.bytes.consumed for disk in self._disks), sum(files))

    def _taken(self, tally: _Tally, deleted_bytes: int) -> _Amount:
        """Return what the job has added. A shared file that it only touched is no more than the disks have lost."""
        taken = tally.new.plus(tally.shared.at_most(self._consumed())).plus(_Amount(deleted_bytes))
        if not tally.is_blind:
            return taken
        lost_bytes = sum(disk.bytes.lost for disk in self._disks)
        lost_files = sum(disk.files.lost for disk in self._disks)
        return _Amount(max(taken.bytes, lost_bytes), max(taken.files, lost_files))

    def _judge(self, tally: _Tally, deleted_bytes: int) -> Breach | None:
        taken = self._taken(tally, deleted_bytes)
        used = tally.old.plus(taken)
        if used.bytes > self._most.bytes:
            return Breach.of_limit("disk", f"{format_bytes(self._most.bytes)} of disk space")
        if used.files > self._most.files:
            return Breach.of_limit("files", f"{self._most.files:,} files on disk")
        for disk in self._disks:
            if disk.bytes.is_drained_by(taken.bytes):
                return Breach.of_room(f"{format_bytes(disk.bytes.room)} of disk space")
            if disk.files.is_drained_by(taken.files):
                return Breach.of_room(f"{disk.files.room:,} files on disk")
        return None

    def _measure(self) -> Generator[_Tally, None, None]:
        """Yield the running total of the job's files."""
        self._consumed_at_pass = self._consumed()
        old = new = shared = _Amount()
        is_blind = False
        for root in (self._own, *self._shared):
            is_own = root == self._own
            for _, status in walk(root):
                if status is None:
                    is_blind = is_blind or is_own  # A folder that is closed to the desk may be another user's.
                    continue
                is_new = status.st_ctime_ns >= self._started_ns
                amount = _Amount(_bytes_of(status), 1)
                if is_own and is_new:
                    new = new.plus(amount)
                elif is_own:
                    old = old.plus(amount)
                elif is_new:
                    shared = shared.plus(amount)
                yield _Tally(old, new, shared, is_blind)
        yield _Tally(old, new, shared, is_blind)


def _bytes_of(status: os.stat_result) -> int:
    """Return what a file takes on disk. Each of its hard links bears an equal share."""
    links = 1 if stat.S_ISDIR(status.st_mode) else max(status.st_nlink, 1)
    return status.st_blocks * 512 // links
