"""queue/ and traces/ as they stand on disk, seen under the gate's lock."""

import os
from contextlib import nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet import clock, files
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from gate.model.entry import Entry, Lease, is_id
from gate.model.entry_file import MAX_BYTES, EntryFile, digest, has_new_contract
from gate.model.events import Event, Recovered, Stamp, Try, Verb, Written
from gate.model.roles import DESK, OWNER, Actor, Refused
from gate.storage.journal import FileChange, Journal, Rename
from gate.storage.ledger import Busy, Ledger

MAX_GROWN_BYTES = MAX_BYTES - (1 << 20)  # The rest is kept so that an entry can always be worked and closed.
_GROWING = ("add", "file", "refresh", "note", "propose", "escalate", "edit")


class Stored(NamedTuple):
    """A page with the file that it came from. `digest` is None where there is no file yet."""

    entry_file: EntryFile
    path: Path
    digest: str | None


class Writes:
    """What one commit will write."""

    def __init__(self, home: Home, now: datetime) -> None:
        self._home = home
        self._now = now
        self.events: list[Event] = []
        self.changes: dict[str, FileChange] = {}
        self.renames: list[Rename] = []

    def emit(self, actor: Actor, event: Event) -> None:
        event.at, event.actor = self._now, str(actor)
        self.events.append(event)

    def put(self, actor: Actor, stored: Stored, verb: Verb, detail: str = "", attempt: Try | None = None) -> None:
        entry_file, entry = stored.entry_file, stored.entry_file.entry
        entry.version += 1
        if has_new_contract(entry):
            entry.red_at = None
        if entry.lacks_contract and not entry.needs:
            entry.ask_owner("contract", f"it has no contract yet: `nightdesk edit {entry.id} --verify CMD`")
        entry_file.count()
        with files.utf8_only():
            data = entry_file.render()
        if len(data) > MAX_GROWN_BYTES and verb in _GROWING:
            raise Refused(f"{entry.id} would grow past the limit of {MAX_GROWN_BYTES:,} bytes")
        target = (self._home.queue if entry.is_open else self._home.closed) / f"{entry.id}.md"
        self.changes[entry.id] = FileChange(stored.path if stored.digest else target, target, stored.digest, data)
        self.emit(actor, Written(verb=verb, entry=_stamp(entry, digest(data)), detail=detail, attempt=attempt))


class Store:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.now = clock.now()
        self._journal = Journal(home)
        mended = self._journal.recover()
        self.ledger = Ledger(home)
        self._tell(mended)

    def writes(self) -> Writes:
        return Writes(self.home, self.now)

    def commit(self, writes: Writes, *, last: bool = False) -> None:
        """A `last` write that counts is acknowledged even if it cannot be finished: the next caller does that.

        Any other must be finished, since this caller goes on to read and write.
        """
        if not writes.events:
            return
        for seq, event in enumerate(writes.events, self.ledger.seq + 1):
            event.seq = seq
        file = self.ledger.file_for(clock.night_of(self.now))
        intent = self._journal.commit(file, _encode(writes.events), list(writes.changes.values()), writes.renames)
        with suppress(OSError, DeskError) if last else nullcontext():
            told = self._journal.finish(intent)
            self.ledger.catch_up()
            self._tell(told)

    def locate(self, id: str) -> Path | None:
        if not is_id(id):
            return None
        return next(
            (path for folder in (self.home.queue, self.home.closed) if (path := folder / f"{id}.md").exists()), None
        )

    def load(self, id: str) -> Stored | None:
        """One entry, with any hand edit adopted first. Raises BadInput if its file cannot be read."""
        path = self.locate(id)
        if path is None:
            return None
        adoption = self.writes()
        stored = self.read(path, adoption)
        self.commit(adoption)
        return stored

    def read(self, path: Path, adoption: Writes, data: bytes | None = None) -> Stored:
        """The page as it will stand once `adoption` is committed."""
        data = self.content(path) if data is None else data
        stored = Stored(EntryFile.parse(path.stem, data, self.label(path)), path, digest(data))
        entry, line = stored.entry_file.entry, self.ledger.line(path.stem)
        if line and line.digest == stored.digest and entry.is_open == (path.parent == self.home.queue):
            return stored
        entry.version = max(entry.version, line.version if line else 0)
        if _holds_other_work(entry, self.ledger.busy.get(entry.id)):
            entry.state = "pending"
        _make_consistent(entry, self.now, moved=not line or line.state != entry.state)
        if path.parent == self.home.queue and line and line.state in ("done", "dropped"):
            self._set_aside(self.home.closed / path.name, line.version)
        adoption.put(OWNER, stored, "adopt")
        change = adoption.changes[entry.id]
        return Stored(stored.entry_file, change.target, digest(change.data))

    def content(self, path: Path) -> bytes:
        if path.is_symlink():  # What it leads to would be shown to workers, and copied into the queue.
            raise BadInput(f"{self.label(path)}: this is a symbolic link; put the file itself there")
        if not path.is_file():  # Opening a pipe would wait for ever, with the lock held.
            raise BadInput(f"{self.label(path)}: not a plain file")
        return files.read_bytes(path, MAX_BYTES)

    def label(self, path: Path) -> str:
        return files.printable(os.path.relpath(path, self.home.root))

    def _set_aside(self, closed: Path, version: int) -> None:
        """A new file in queue/ has taken a closed entry's name, and closing it must not overwrite the old one."""
        if closed.exists():
            closed.rename(closed.with_name(f"{closed.name}.v{version}"))

    def _tell(self, mended: list[str]) -> None:
        writes = self.writes()
        for what in mended:
            writes.emit(DESK, Recovered(what=what))
        self.commit(writes)


def _holds_other_work(entry: Entry, known: Busy | None) -> bool:
    """It was moved out of the project where it is being tried, or is a busy entry's copy with a contract of its own."""
    if known:
        return entry.state == "in_progress" and known.project != entry.project
    if entry.state == "in_progress" and entry.lease:
        return entry.lease.verify not in (None, entry.verify)
    return entry.state == "review" and has_new_contract(entry)


def _make_consistent(entry: Entry, now: datetime, *, moved: bool) -> None:
    """An editor changes one key; these are the others that go with it."""
    entry.created = entry.created or now
    entry.since = now if moved else entry.since or now
    if entry.state != "in_progress":
        entry.lease = None
    elif not entry.lease:
        entry.lease = Lease(holder="owner", since=now)
    if entry.state in ("pending", "in_progress"):
        entry.review = None
    if not entry.needs or not entry.is_open or entry.kind == "proposal" or entry.reason == "contract":
        entry.settle()
    elif not entry.reason:
        entry.ask_owner("escalated", entry.why or "marked by hand")


def _stamp(entry: Entry, file_digest: str) -> Stamp:
    shared = {name: getattr(entry, name) for name in Stamp.__struct_fields__ if name != "digest"}
    return Stamp(**shared, digest=file_digest)


def _encode(events: list[Event]) -> bytes:
    """JSON lines, in which no character can pass for the end of a line."""
    with files.utf8_only():
        data = msgspec.json.Encoder().encode_lines(events)
    for separator in "\x85\u2028\u2029":
        data = data.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return data
