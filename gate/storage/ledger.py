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
from gate.model.entry import generated_number
from gate.model.events import Attending, Stamp, State, StopAsked, StopConfirmed, Written
from gate.storage import trace

_SHARDS = 256


class LedgerRow(Struct, array_like=True, gc=False):
    version: int
    digest: str
    state: State


class Busy(Struct, array_like=True):
    """An entry that is in progress or in review, and so holds its locks."""

    project: str
    holder: str | None


class _Shard(Struct):
    seq: int = 0
    lines: dict[str, LedgerRow] = {}
    keys: dict[str, list[str]] = {}


class _Head(Struct):
    """How far the trace was read, and the `seq` at which each shard last changed."""

    file: str = ""
    size: int = 0
    seq: int = 0
    last_number: int = 0
    busy: dict[str, Busy] = {}
    expected: set[str] = set()
    attending: dict[str, dict[str, datetime]] = {}
    stopping: set[str] = set()
    shards: dict[int, int] = {}


class Ledger:
    """To be used under the gate's lock."""

    def __init__(self, home: Home) -> None:
        self._traces = home.traces
        self._folder = home.cache / "ledger-1"
        self._head = files.cached(self._folder / "head", _Head) or _Head()
        self._shards: dict[int, _Shard] = {}
        self._changed: set[int] = set()
        self.catch_up()

    @property
    def seq(self) -> int:
        return self._head.seq

    @property
    def last_number(self) -> int:
        return self._head.last_number

    @property
    def busy(self) -> dict[str, Busy]:
        return self._head.busy

    @property
    def expected(self) -> list[str]:
        """The entries whose assignment can be missed."""
        return sorted(self._head.expected)

    @property
    def attending(self) -> dict[str, dict[str, datetime]]:
        """By project and worker, when its attendance ends or ended."""
        return self._head.attending

    @property
    def stopping(self) -> set[str]:
        """The workers that were asked to stop, and have not yet confirmed it."""
        return self._head.stopping

    def file_for(self, night: str) -> Path:
        """Never a file before the newest, so that `seq` rises across files even when the clock is set back."""
        return self._traces / max(f"{night}.jsonl", self._head.file)

    def line(self, id: str) -> LedgerRow | None:
        return self._shard(_number(id)).lines.get(id)

    def ids_of(self, key: str) -> list[str]:
        """Every entry that was filed under a lens's key, oldest first."""
        return list(self._shard(_number(key)).keys.get(key, ()))

    def lines(self) -> Iterator[tuple[str, LedgerRow]]:
        for number in range(_SHARDS):
            yield from self._shard(number).lines.items()

    def catch_up(self) -> None:
        """Read what was appended to the trace since the last time."""
        known = self._traces / self._head.file
        if self._head.file and (not known.exists() or known.stat().st_size < self._head.size):
            self._forget()
        try:
            self._replay()
        except _Behind:
            self._forget()
            self._replay()

    def _replay(self) -> None:
        head = self._head
        before = (head.file, head.size)
        for path in trace.paths(self._traces, since=head.file):
            for line in trace.lines(path, before[1] if path.name == before[0] else 0):
                self._apply(line, path)
            head.file, head.size = path.name, path.stat().st_size
        if (head.file, head.size) != before:
            with suppress(OSError):
                self._save()

    def _apply(self, line: bytes, path: Path) -> None:
        event = trace.read(line, path)
        header = event or trace.header(line)
        self._head.seq = max(self._head.seq, header.seq if header else 0)
        if isinstance(event, Written):
            self._stamp(event.entry)
        elif isinstance(event, Attending):
            self._head.attending.setdefault(event.project, {})[event.worker] = event.until
        elif isinstance(event, StopAsked):
            self._head.stopping.add(event.worker)
        elif isinstance(event, StopConfirmed):
            self._head.stopping.discard(event.worker)

    def _stamp(self, stamp: Stamp) -> None:
        self._change(stamp.id).lines[stamp.id] = LedgerRow(stamp.version, stamp.digest, stamp.state)
        if stamp.key and stamp.id not in (ids := self._change(stamp.key).keys.setdefault(stamp.key, [])):
            ids.append(stamp.id)
        self._head.last_number = max(self._head.last_number, generated_number(stamp.id))
        (self._head.expected.add if stamp.expected else self._head.expected.discard)(stamp.id)
        if stamp.state in ("in_progress", "review"):
            self._head.busy[stamp.id] = Busy(stamp.project, stamp.holder)
        else:
            self._head.busy.pop(stamp.id, None)

    def _change(self, name: str) -> _Shard:
        number = _number(name)
        shard = self._read(number)
        shard.seq = self._head.shards[number] = self._head.seq
        self._changed.add(number)
        return shard

    def _shard(self, number: int) -> _Shard:
        try:
            return self._read(number)
        except _Behind:
            self._forget()
            self.catch_up()
            return self._read(number)

    def _read(self, number: int) -> _Shard:
        if number not in self._shards:
            expected = self._head.shards.get(number)
            shard = _Shard() if expected is None else files.cached(self._folder / str(number), _Shard)
            if shard is None or shard.seq < (expected or 0):
                raise _Behind
            self._shards[number] = shard
        return self._shards[number]

    def _forget(self) -> None:
        self._head, self._shards, self._changed = _Head(), {}, set()

    def _save(self) -> None:
        """The head goes last. A shard that is ahead of it does no harm, since replaying is idempotent."""
        for number in self._changed:
            files.replace(self._folder / str(number), msgspec.msgpack.encode(self._shards[number]))
        self._changed.clear()
        files.replace(self._folder / "head", msgspec.msgpack.encode(self._head))


class _Behind(Exception):
    """A shard is missing, or older than the head says."""


def _number(name: str) -> int:
    return zlib.crc32(name.encode()) % _SHARDS
