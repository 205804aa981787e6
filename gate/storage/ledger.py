"""What the trace last said of each entry, kept in cache/ so that no verb has to read the trace.

It is cut into shards, so a verb's cost does not grow with the queue. Any part that is missing, torn or behind is
made again from the trace.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from fleet import files
from fleet.home import Home
from gate.model.events import Attending, Stamp, State, StopAsked, StopConfirmed, Written
from gate.model.ids import generated_number
from gate.storage import trace

_SHARDS = 256
_REVIEWS = _SHARDS  # the number of one more shard, which only the verbs that concern reviews read


class LedgerRow(Struct, array_like=True, gc=False):
    """An entry's version, file digest and state, as the trace last recorded them."""

    version: int
    digest: str
    state: State


class BusyEntry(Struct, array_like=True):
    """An entry that is in progress or in review, and so holds its locks."""

    project: str
    holder: str | None


class _Shard(Struct):
    """The rows by entry id, and the entry ids by lens key or title, for the ids and keys that hash to one number.

    The shard `_REVIEWS` has only `reviews`, and the others have none.
    """

    seq: int = 0
    lines: dict[str, LedgerRow] = {}
    keys: dict[str, list[str]] = {}
    reviews: dict[str, BusyEntry] = {}


class _Head(Struct):
    """How far the trace was read, the facts about the whole queue, and the `seq` at which each shard last changed."""

    file: str = ""
    size: int = 0
    seq: int = 0
    last_number: int = 0
    in_progress: dict[str, BusyEntry] = {}
    expected: set[str] = set()
    attending: dict[str, dict[str, datetime]] = {}
    stopping: set[str] = set()
    shards: dict[int, int] = {}


class Ledger:
    """The cached summary of the trace. Use it only under the gate's lock."""

    def __init__(self, home: Home) -> None:
        self._traces = home.traces
        self._folder = home.cache / "ledger-3"
        self._head = files.read_cached(self._folder / "head", _Head) or _Head()
        self._shards: dict[int, _Shard] = {}
        self._changed_shards: set[int] = set()
        self.catch_up()

    @property
    def seq(self) -> int:
        """The `seq` of the trace's last event."""
        return self._head.seq

    @property
    def last_number(self) -> int:
        """The highest number that any generated id has had."""
        return self._head.last_number

    @property
    def in_progress(self) -> dict[str, BusyEntry]:
        return self._head.in_progress

    @property
    def busy(self) -> dict[str, BusyEntry]:
        """The entries in review, and those in progress."""
        return self._current_shard(_REVIEWS).reviews | self._head.in_progress

    @property
    def expected(self) -> list[str]:
        """The ids of the entries whose assignment can be missed."""
        return sorted(self._head.expected)

    @property
    def attending(self) -> dict[str, dict[str, datetime]]:
        """When each worker's attendance ends or ended, by project and then by worker."""
        return self._head.attending

    @property
    def stopping(self) -> set[str]:
        """The workers that were asked to stop, and have not yet confirmed it."""
        return self._head.stopping

    def file_for(self, night: str) -> Path:
        """Return the trace file to append to on this night.

        It is never one before the newest, so that `seq` rises across files even when the clock is set back.
        """
        return self._traces / max(f"{night}.jsonl", self._head.file)

    def row(self, id: str) -> LedgerRow | None:
        return self._current_shard(_shard_number(id)).lines.get(id)

    def ids_of(self, key: str) -> list[str]:
        """Return the id of every entry that was filed under a lens's key, oldest first."""
        return list(self._current_shard(_shard_number(key)).keys.get(key, ()))

    def open_ids_titled(self, project: str, title: str) -> list[str]:
        """Return the id of each open entry that was filed in a project under this title, oldest first."""
        rows = {id: self.row(id) for id in self.ids_of(_title_key(project, title))}
        return [id for id, row in rows.items() if row and row.state not in ("done", "dropped")]

    def rows(self) -> Iterator[tuple[str, LedgerRow]]:
        """Yield the id and the row of every entry, open or closed."""
        for number in range(_SHARDS):
            yield from self._current_shard(number).lines.items()

    def catch_up(self) -> None:
        """Read what was appended to the trace since the last time. If the trace has shrunk, read all of it again."""
        last_read = self._traces / self._head.file
        if self._head.file and (not last_read.exists() or last_read.stat().st_size < self._head.size):
            self._reset()
        try:
            self._replay()
        except _StaleShard:
            self._reset()
            self._replay()

    def _replay(self) -> None:
        """Apply the trace's lines from where the head stands, and save the cache if there were any."""
        head = self._head
        start_file = head.file
        start_offset = head.size
        for path in trace.paths(self._traces, since=start_file):
            offset = start_offset if path.name == start_file else 0
            for line in trace.lines(path, offset):
                self._apply_line(line, path)
            head.file = path.name
            head.size = path.stat().st_size
        if (head.file, head.size) != (start_file, start_offset):
            with suppress(OSError):
                self._save()

    def _apply_line(self, line: bytes, path: Path) -> None:
        event = trace.read(line, path)
        header = event or trace.header(line)  # An event of an unknown type still uses up its `seq`.
        self._head.seq = max(self._head.seq, header.seq if header else 0)
        if isinstance(event, Written):
            self._apply_stamp(event.entry)
        elif isinstance(event, Attending):
            self._head.attending.setdefault(event.project, {})[event.worker] = event.until
        elif isinstance(event, StopAsked):
            self._head.stopping.add(event.worker)
        elif isinstance(event, StopConfirmed):
            self._head.stopping.discard(event.worker)

    def _apply_stamp(self, stamp: Stamp) -> None:
        rows = self._shard_to_change(_shard_number(stamp.id)).lines
        if stamp.state == "review":
            self._shard_to_change(_REVIEWS).reviews[stamp.id] = BusyEntry(stamp.project, stamp.holder)
        elif stamp.id in rows and rows[stamp.id].state == "review":
            self._shard_to_change(_REVIEWS).reviews.pop(stamp.id, None)
        rows[stamp.id] = LedgerRow(stamp.version, stamp.digest, stamp.state)
        if stamp.key:
            ids = self._shard_to_change(_shard_number(stamp.key)).keys.setdefault(stamp.key, [])
            if stamp.id not in ids:
                ids.append(stamp.id)
        elif stamp.version == 1:
            key = _title_key(stamp.project, stamp.title)
            self._shard_to_change(_shard_number(key)).keys.setdefault(key, []).append(stamp.id)
        self._head.last_number = max(self._head.last_number, generated_number(stamp.id))
        if stamp.expected:
            self._head.expected.add(stamp.id)
        else:
            self._head.expected.discard(stamp.id)
        if stamp.state == "in_progress":
            self._head.in_progress[stamp.id] = BusyEntry(stamp.project, stamp.holder)
        else:
            self._head.in_progress.pop(stamp.id, None)

    def _shard_to_change(self, number: int) -> _Shard:
        """Return a shard, marked to be saved."""
        shard = self._load_shard(number)
        shard.seq = self._head.seq
        self._head.shards[number] = self._head.seq
        self._changed_shards.add(number)
        return shard

    def _current_shard(self, number: int) -> _Shard:
        """Return a shard. If its file is stale, the whole ledger is first made again from the trace."""
        try:
            return self._load_shard(number)
        except _StaleShard:
            self._reset()
            self.catch_up()
            return self._load_shard(number)

    def _load_shard(self, number: int) -> _Shard:
        if number not in self._shards:
            changed_at = self._head.shards.get(number)
            shard = _Shard() if changed_at is None else files.read_cached(self._folder / str(number), _Shard)
            if shard is None or shard.seq < (changed_at or 0):
                raise _StaleShard
            self._shards[number] = shard
        return self._shards[number]

    def _reset(self) -> None:
        self._head = _Head()
        self._shards = {}
        self._changed_shards = set()

    def _save(self) -> None:
        """Write the changed shards, then the head. A shard ahead of the head is harmless: replaying is idempotent.

        The reviews go first, since a replay takes one out only if the entry's row still says that it is in review.
        """
        for number in sorted(self._changed_shards, reverse=True):
            files.replace(self._folder / str(number), msgspec.msgpack.encode(self._shards[number]))
        self._changed_shards.clear()
        files.replace(self._folder / "head", msgspec.msgpack.encode(self._head))


class _StaleShard(Exception):
    """A shard is missing, or older than the head says."""


def _title_key(project: str, title: str) -> str:
    """Return a short key for a title. Titles may share one, and a replay may list an id twice under it."""
    text = f"{project}/{title}".encode(errors="replace")
    return f"title {zlib.crc32(text)}"


def _shard_number(name: str) -> int:
    return zlib.crc32(name.encode()) % _SHARDS
