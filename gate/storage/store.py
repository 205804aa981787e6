"""Loading entries from queue/, adopting the owner's hand edits, and committing writes through the journal."""

import os
from contextlib import nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet import clock, files
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from fleet.secrets.mask import mask_of
from gate.model.entry import NO_CONTRACT, Entry, Lease
from gate.model.entry_file import MAX_BYTES, EntryFile, digest, has_new_contract
from gate.model.events import Event, Recovered, Stamp, Try, Verb, Written
from gate.model.ids import is_id
from gate.model.roles import DESK, OWNER, Actor, Refused
from gate.storage.journal import FileChange, Journal, Rename
from gate.storage.ledger import BusyEntry, Ledger
from gate.storage.masking import mask_entry, mask_events

MAX_GROWN_BYTES = MAX_BYTES - (1 << 20)  # The rest is kept so that an entry can always be worked and closed.
_GROWING_VERBS = ("add", "file", "refresh", "note", "propose", "escalate", "edit")


class LoadedEntry(NamedTuple):
    """An entry's file as it was parsed, with its path and digest. `digest` is None if it is not on disk yet."""

    entry_file: EntryFile
    path: Path
    digest: str | None


class Writes:
    """The events, entry files and renames that one commit will write."""

    def __init__(self, home: Home, now: datetime) -> None:
        self._home = home
        self._now = now
        self.events: list[Event] = []
        self.changes: dict[str, FileChange] = {}
        self.renames: list[Rename] = []

    def emit(self, actor: Actor, event: Event) -> None:
        event.at = self._now
        event.actor = str(actor)
        self.events.append(event)

    def put(self, actor: Actor, loaded: LoadedEntry, verb: Verb, detail: str = "", attempt: Try | None = None) -> None:
        """Add an entry's next version, and the event that records it."""
        entry_file = loaded.entry_file
        entry = entry_file.entry
        entry.version += 1
        if has_new_contract(entry):
            entry.red_at = None
        entry.ask_if_filed_outside()
        if entry.lacks_contract and not entry.needs:
            entry.ask_owner("contract", NO_CONTRACT)
        if entry.review or not entry.is_open:
            entry.kept_work = None
        mask_entry(entry_file, mask_of(self._home))
        entry_file.count_tries()
        with files.utf8_only():
            data = entry_file.render()
        if len(data) > MAX_GROWN_BYTES and verb in _GROWING_VERBS:
            raise Refused(f"{entry.id} would grow past the limit of {MAX_GROWN_BYTES:,} bytes")
        folder = self._home.queue if entry.is_open else self._home.closed
        target = folder / f"{entry.id}.md"
        source = loaded.path if loaded.digest else target
        self.changes[entry.id] = FileChange(source, target, loaded.digest, data)
        self.emit(actor, Written(verb=verb, entry=_stamp_of(entry, digest(data)), detail=detail, attempt=attempt))


class Store:
    """queue/ and traces/ on disk. Make one only under the gate's lock: it first recovers from any crash."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.now = clock.now()
        self._journal = Journal(home)
        mended = self._journal.recover()
        self.ledger = Ledger(home)
        self._record_recovery(mended)

    def writes(self) -> Writes:
        """Return a new, empty set of writes."""
        return Writes(self.home, self.now)

    def commit(self, writes: Writes, *, last: bool = False) -> None:
        """Number the events, and commit the writes.

        The caller's `last` commit succeeds once it counts, even if its files cannot be moved into place: the next
        caller does that. Any other commit must be finished, since this caller goes on to read and write.
        """
        if not writes.events:
            return
        for seq, event in enumerate(writes.events, self.ledger.seq + 1):
            event.seq = seq
        trace_file = self.ledger.file_for(clock.night_of(self.now))
        changes = list(writes.changes.values())
        intent = self._journal.commit(trace_file, _encode_events(writes.events, self.home), changes, writes.renames)
        with suppress(OSError, DeskError) if last else nullcontext():
            warnings = self._journal.finish(intent)
            self.ledger.catch_up()
            self._record_recovery(warnings)

    def locate(self, id: str) -> Path | None:
        """Return the path of an entry's file, open or closed, or None if it has none."""
        if not is_id(id):
            return None
        for folder in (self.home.queue, self.home.closed):
            path = folder / f"{id}.md"
            if path.exists():
                return path
        return None

    def load(self, id: str) -> LoadedEntry | None:
        """Return one entry, after committing any hand edit to it. Raises BadInput if its file cannot be read."""
        path = self.locate(id)
        if path is None:
            return None
        adoptions = self.writes()
        loaded = self.read(path, adoptions)
        self.commit(adoptions)
        return loaded

    def read(self, path: Path, adoptions: Writes, data: bytes | None = None) -> LoadedEntry:
        """Parse an entry's file, and return it as it will stand once `adoptions` is committed.

        A file that is not what the trace last recorded was edited by hand. It is adopted: made consistent, and added
        to `adoptions` as a write by the owner.
        """
        if data is None:
            data = self.read_bytes(path)
        entry_file = EntryFile.parse(path.stem, data, self.label(path))
        loaded = LoadedEntry(entry_file, path, digest(data))
        entry = entry_file.entry
        row = self.ledger.row(path.stem)
        in_open_folder = path.parent == self.home.queue
        if row and row.digest == loaded.digest and entry.is_open == in_open_folder:
            return loaded
        entry.version = max(entry.version, row.version if row else 0)
        if _carries_other_work(entry, self.ledger.busy.get(entry.id)):
            entry.state = "pending"
        _make_consistent(entry, self.now, state_changed=not row or row.state != entry.state)
        if in_open_folder and row and row.state in ("done", "dropped"):
            self._set_aside(self.home.closed / path.name, row.version)
        adoptions.put(OWNER, loaded, "adopt")
        change = adoptions.changes[entry.id]
        return LoadedEntry(entry_file, change.target, digest(change.data))

    def read_bytes(self, path: Path) -> bytes:
        """Return the content of an entry's file. Raises BadInput unless it is a plain file of allowed size."""
        if path.is_symlink():  # What it leads to would be shown to workers, and copied into the queue.
            raise BadInput(f"{self.label(path)}: this is a symbolic link; put the file itself there")
        if not path.is_file():  # Opening a pipe would wait for ever, with the lock held.
            raise BadInput(f"{self.label(path)}: not a plain file")
        return files.read_bytes(path, MAX_BYTES)

    def label(self, path: Path) -> str:
        """Return a path as messages show it, relative to the home."""
        return files.printable(os.path.relpath(path, self.home.root))

    def _set_aside(self, closed: Path, version: int) -> None:
        """Rename a closed entry's file whose id a new file has taken, so that closing that one keeps both."""
        if closed.exists():
            closed.rename(closed.with_name(f"{closed.name}.v{version}"))

    def _record_recovery(self, mended: list[str]) -> None:
        writes = self.writes()
        for what in mended:
            writes.emit(DESK, Recovered(what=what))
        self.commit(writes)


def _carries_other_work(entry: Entry, known: BusyEntry | None) -> bool:
    """Whether a hand-edited entry's lease or review belongs to other work than the entry now describes.

    Either it was moved out of the project where it is being tried, or it is a copy of a busy entry with a contract of
    its own. `known` is what the ledger has for its id.
    """
    if known:
        return entry.state == "in_progress" and known.project != entry.project
    if entry.state == "in_progress" and entry.lease:
        return entry.lease.verify not in (None, entry.command)
    return entry.state == "review" and has_new_contract(entry)


def _make_consistent(entry: Entry, now: datetime, *, state_changed: bool) -> None:
    """Set the keys that go with a hand edit, since the owner changes one key and leaves the others."""
    entry.created = entry.created or now
    if state_changed or not entry.since:
        entry.since = now
    if entry.state != "in_progress":
        entry.lease = None
    elif not entry.lease:
        entry.lease = Lease(holder="owner", since=now)
    if entry.state in ("pending", "in_progress"):
        entry.review = None
    if not entry.needs or not entry.is_open or entry.kind == "proposal" or entry.reason == "contract":
        entry.clear_question()
    elif not entry.reason:
        entry.ask_owner("escalated", entry.why or "marked by hand")


def _stamp_of(entry: Entry, file_digest: str) -> Stamp:
    shared = {name: getattr(entry, name) for name in Stamp.__struct_fields__ if name != "digest"}
    return Stamp(**shared, digest=file_digest)


def _encode_events(events: list[Event], home: Home) -> bytes:
    """Return events as JSON lines, in which no character can pass for the end of a line."""
    with files.utf8_only():
        data = msgspec.json.Encoder().encode_lines(events)
    data = mask_events(data, mask_of(home))
    for separator in "\x85\u2028\u2029":
        data = data.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return data
